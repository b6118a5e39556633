// One series over time: its values and their spread, its change points, and what else changed.
import { address, labelQuery, tone } from "./dom.js";
import { commit, count, finite, number, time } from "./format.js";
import { colour, plot } from "./plot.js";

// An imported point has only its job.
export const pointAddress = (series, point) =>
  point.case === null
    ? address(`job/${point.job}`)
    : address(`job/${point.job}/case/${point.case}`, {
        metric: series.metric,
        variant: series.variant || null,
        ...labelQuery(series.params),
      });

export const pointRemarks = (point) =>
  [
    point.disturbed && "disturbed, so not in the trend",
    point.exclusion,
    ...point.marks,
    ...point.doubts.map((doubt) => doubt.text),
    ...point.job_tags.map((tag) => `tag ${tag}`),
    ...point.job_notes.map((note) => `note by ${note}`),
  ].filter(Boolean);

// Points lie evenly apart, so that each can be picked however close in time they were measured.
export function trendPlot(series, tall) {
  const { points, changes, unit } = series;
  // One in another unit has no place on this axis.
  const column = (key, wanted) =>
    points.map((point, x) => ({ x, y: wanted(point) && !point.unit ? finite(point[key]) : null }));
  const inTrend = (point) => !point.disturbed && !point.excluded;
  const markers = changes.flatMap((change) => {
    const x = points.findIndex((point) => point.point === change.id);
    return x > 0 ? [{ x: x - 0.5, text: change.size, tone: tone(change.verdict) }] : [];
  });
  // A job's remarks stand once, at its last point, since an import has many.
  const remarks = points.flatMap((point, x) => {
    const words = [...point.job_tags, ...point.job_notes.map((note) => `✎ ${note}`)].join(", ");
    if (!words || points[x + 1]?.job === point.job) return [];
    const text = words.length > 28 ? `${[...words].slice(0, 27).join("")}…` : words;
    return [{ x, text, tone: "muted", low: true }];
  });
  const days =
    (Date.parse(points.at(-1).finished_at) - Date.parse(points[0].finished_at)) / 86_400_000;
  const cut = days > 300 ? [0, 10] : days > 3 ? [5, 10] : [5];
  // So that a steady series looks steady.
  const level = column("value", inTrend).findLast(({ y }) => y !== null)?.y ?? 0;
  const margin = Math.abs(level) / 100;
  const callbacks = {
    title: ([item]) => item && `${number(points[item.dataIndex].value)} ${unit}`,
    label: ({ dataIndex }) => {
      const point = points[dataIndex];
      return [
        point.n > 1 &&
          `${count(point.n, "run")}, from ${number(point.min)} to ${number(point.max)}`,
        `${time(point.finished_at)}, job ${point.job}`,
        point.commit && `commit ${commit(point.commit, point.dirty)}`,
        ...pointRemarks(point),
      ].filter(Boolean);
    },
  };
  const describe = () => {
    const [line, warn] = [colour("c0"), colour("warn")];
    const marked = points.map((point) => point.marks.length > 0);
    const edge = { borderWidth: 0, pointHoverRadius: 0, spanGaps: true };
    return {
      datasets: [
        {
          data: column("value", inTrend),
          spanGaps: true,
          clip: false,
          borderColor: line,
          pointBorderWidth: 0,
          pointBackgroundColor: marked.map((is) => (is ? warn : line)),
          pointStyle: marked.map((is) => (is ? "rectRot" : "circle")),
          pointRadius: marked.map((is) => (is ? 4.5 : points.length <= (tall ? 200 : 60) ? 2 : 0)),
        },
        {
          data: column("value", (point) => !inTrend(point)),
          showLine: false,
          pointStyle: "crossRot",
          pointRadius: 4,
          borderColor: warn,
        },
        { ...edge, data: column("min", inTrend) },
        { ...edge, data: column("max", inTrend), fill: "-1", backgroundColor: `${line}2e` },
      ],
      x: {
        ticks: {
          precision: 0,
          callback: (x) => points[x] && time(points[x].finished_at).slice(...cut),
        },
        range: { min: -0.5, max: points.length - 0.5 },
      },
      y: { title: unit, range: { suggestedMin: level - margin, suggestedMax: level + margin } },
      markers: [...markers, ...remarks],
      tooltip: {
        callbacks,
        displayColors: false,
        filter: (item) => item.datasetIndex < 2 && item.raw.y !== null,
      },
      open: (index) => location.assign(pointAddress(series, points[index])),
    };
  };
  return plot(`${series.metric} over ${count(points.length, "point")}`, describe, tall);
}
