// A sweep as a metric against one axis, with a line for each value of another.
import { empty, fill, h, panel, select } from "./dom.js";
import { finite } from "./format.js";
import { linesPlot } from "./plot.js";

const MOST_LINES = 8; // As many as there are colours.
const ABSENT = "(none)";
const isNumber = (text) => text.trim() !== "" && Number.isFinite(Number(text));

// Each point's place on every axis. Units that differ are one too, so they never share a line.
function placesOf(point) {
  const params = Object.entries(point.params);
  return new Map([...params, ["variant", point.variant || ABSENT], ["(unit)", point.unit]]);
}

// The values of each axis that has several: numbers in their order, and words in the job's.
function axesOf(points) {
  const names = new Set(points.flatMap(({ places }) => [...places.keys()]));
  const valuesOf = (name) => {
    const values = [...new Set(points.map(({ places }) => places.get(name) ?? ABSENT))];
    return values.every(isNumber) ? values.sort((a, b) => a - b) : values;
  };
  return new Map([...names].map((n) => [n, valuesOf(n)]).filter(([, all]) => all.length > 1));
}

// Numbers that span over a factor of eight lie on a logarithmic scale, and words evenly apart.
function scaleOf(name, values) {
  const numeric = values.every(isNumber) && new Set(values.map(Number)).size === values.length;
  const log = numeric && values[0] > 0 && values.at(-1) / values[0] >= 8;
  const xs = values.map((value, i) => (log ? Math.log2(value) : numeric ? Number(value) : i));
  return { title: name, note: log ? " (log scale)" : "", xs, labels: values, discrete: !numeric };
}

function draw(view, points, metric, metricChoice) {
  const title = "Sweep";
  points = points
    .map((point) => ({ ...point, places: placesOf(point) }))
    .sort((a, b) => a.case - b.case);
  const axes = axesOf(points);
  const names = [...axes.keys()].filter((name) => name !== "(unit)");
  if (names.length === 0)
    return panel({ title, actions: metricChoice }, empty("It has no two results to draw yet."));
  const among = (wanted, options) => (options.includes(wanted) ? wanted : options[0]);
  const numericFirst = names.toSorted(
    (a, b) => axes.get(b).every(isNumber) - axes.get(a).every(isNumber),
  );
  const x = among(view.params.x, numericFirst);
  const others = names.filter((name) => name !== x).reverse();
  const by = among(view.params.by, others);
  // Nothing is averaged: every further axis stays at one value.
  const held = [...axes]
    .filter(([name]) => name !== x && name !== by)
    .map(([name, values]) => [name, among(view.params[`at.${name}`], values)]);
  const placeOf = (point, name) => point.places.get(name) ?? ABSENT;
  const shown = points.filter((point) => held.every(([name, at]) => placeOf(point, name) === at));
  const scale = scaleOf(x, axes.get(x));
  const groups = by ? axes.get(by) : [null];
  const lines = groups.slice(0, MOST_LINES).map((group) => {
    const own = shown.filter((point) => !by || placeOf(point, by) === group);
    const values = new Map(own.map((point) => [placeOf(point, x), finite(point.value)]));
    return {
      name: !by ? metric : by === "variant" ? group : `${by}=${group}`,
      xs: scale.xs,
      ys: scale.labels.map((label) => values.get(label) ?? null),
    };
  });
  const unit = shown[0]?.unit ?? "";
  const choice = (label, key, options, chosen) =>
    select(
      label,
      options.map((option) => [option, option]),
      chosen,
      (value) => view.go({ [key]: value }),
    );
  const disturbed = shown.filter((point) => point.disturbed).length;
  return panel(
    {
      title,
      actions: [
        metricChoice,
        names.length > 1 && choice("Against", "x", names, x),
        others.length > 1 && choice("A line for", "by", others, by),
        held.map(([name, at]) => choice(`At ${name}`, `at.${name}`, axes.get(name), at)),
      ],
      footer: [
        groups.length > MOST_LINES && h("p", `The first ${MOST_LINES} of ${groups.length} lines.`),
        disturbed > 0 && h("p", `${disturbed} of these results met interference.`),
      ],
    },
    linesPlot(`${metric} against ${x}`, lines, {
      x: scale,
      y: { title: unit ? `${metric} (${unit})` : metric, unit },
      tall: true,
    }),
  );
}

export function axesPanel(view, { job, axes, results, declared }, into) {
  const rank = (name) => (declared.includes(name) ? declared.indexOf(name) : declared.length);
  const metrics = [...new Set(results.map((result) => result.metric))].sort(
    (a, b) => rank(a) - rank(b),
  );
  if (axes.length === 0 || metrics.length === 0) return fill(into);
  const { drawn = metrics[0], across, baseline, metric } = view.params;
  const choice = () =>
    select(
      "Draw",
      metrics.map((name) => [name, name]),
      drawn,
      (name) => view.go({ drawn: name }),
    );
  const failed = (alert) => panel({ title: "Sweep", actions: choice() }, h(".pad", alert));
  const render = (points) => draw(view, points, drawn, choice());
  view.load("axes", { job: job.id, drawn, across, baseline, metric }, render, { into, failed });
}
