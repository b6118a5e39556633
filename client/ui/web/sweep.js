// A job under load: what its SLO allows, and its curves.
import { h, panel } from "./dom.js";
import { number } from "./format.js";
import { colour, nthColour, plot } from "./plot.js";

// Each point's level of load. A label that would cover another is left out.
const drawLevels = {
  id: "levels",
  afterDatasetsDraw(chart) {
    const { ctx, chartArea } = chart;
    const taken = [];
    ctx.save();
    ctx.font = `11px ${Chart.defaults.font.family}`;
    chart.data.datasets.forEach((set, i) => {
      if (!chart.isDatasetVisible(i)) return;
      ctx.fillStyle = set.borderColor;
      chart.getDatasetMeta(i).data.forEach(({ x, y }, at) => {
        const { level } = set.data[at];
        if (!level || taken.some(([a, b]) => Math.abs(a - x) < 24 && Math.abs(b - y) < 12)) return;
        taken.push([x, y]);
        const left = Math.min(x + 6, chartArea.right - ctx.measureText(level).width);
        ctx.fillText(level, left, set.data.at(-1).x < set.data[0].x ? y - 6 : y + 14);
      });
    });
    ctx.restore();
  },
};

function chartPanel(chart) {
  const curve = ({ name, points }, i) => ({
    label: name,
    clip: false,
    data: points,
    borderColor: nthColour(i),
    backgroundColor: nthColour(i),
    pointRadius: 3.5,
    pointBorderWidth: 1.5,
    pointBackgroundColor: points.map((point) => (point.missed ? colour("panel") : nthColour(i))),
  });
  const frontier = () => ({
    label: "frontier",
    clip: false,
    data: chart.frontier,
    borderColor: `${colour("muted")}38`,
    backgroundColor: `${colour("muted")}38`,
    borderWidth: 9,
    borderJoinStyle: "round",
    borderCapStyle: "round",
    pointRadius: chart.frontier.length === 1 ? 6 : 0,
    pointHoverRadius: 0,
  });
  const callbacks = {
    title: ([item]) => item?.raw.name,
    label: ({ raw }) => [`${chart.x}: ${number(raw.x)}`, `${chart.y}: ${number(raw.y)}`],
  };
  const limited = chart.limit !== null;
  const describe = () => ({
    datasets: [...chart.curves.map(curve), frontier()],
    x: {
      title: chart.x,
      range: { beginAtZero: true, suggestedMax: limited ? chart.limit * 1.05 : undefined },
    },
    y: { title: chart.y, range: { beginAtZero: true } },
    markers: limited ? [{ x: chart.limit, text: "SLO", tone: "bad" }] : [],
    legend: true,
    scatter: true,
    plugins: [drawLevels],
    tooltip: { callbacks, filter: (item) => item.raw.name },
  });
  return panel({ title: chart.title, footer: chart.note }, plot(chart.title, describe, true));
}

export function sweepPanels(view, job, into) {
  const render = ({ answers, charts }) => [
    answers.length > 0 && panel({ title: "SLO" }, h(".pad", answers.map((line) => h("p", line)))),
    charts.length > 0 && h(".columns", charts.map(chartPanel)),
  ];
  view.load("sweep", { job: job.id }, render, { into });
}
