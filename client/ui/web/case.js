// One case: its results, and the runs behind them.
import {
  address,
  badge,
  chips,
  empty,
  h,
  heading,
  link,
  muted,
  notice,
  panel,
  table,
  tone,
} from "./dom.js";
import { count, elapsed, figure, number, span, time } from "./format.js";
import { caseTrouble, logTail, moreBenchmarks, sideOf } from "./job.js";
import { jobCrumbs } from "./jobs.js";
import { MOST_OVERLAID } from "./overlay.js";

const RUNS_SHOWN = 500;
const METRICS_BESIDE_RUNS = 3;

function resultTable(results) {
  const column = (header, key) => [header, (result) => number(result[key]), ".number"];
  const bound = (header, key) => [header, (result) => figure(result, key), ".number"];
  return table(
    [
      ["Metric", (result) => result.metric],
      ["Variant", sideOf],
      ["Value", (result) => h("strong", figure(result, "value")), ".number"],
      ["Unit", (result) => muted(result.unit)],
      column("Spread", "spread"),
      bound("Least", "min"),
      bound("Greatest", "max"),
      column("Runs", "n"),
      [
        "Notes",
        (result) => [
          result.disturbed && badge("disturbed"),
          result.excluded && badge("excluded"),
          muted(result.notes.join("; ")),
        ],
      ],
    ],
    results,
  );
}

// `ticked` holds the ids of the runs whose steps are to be drawn together.
function tickBox(run, ticked) {
  const onchange = ({ target }) => (target.checked ? ticked.add(run.id) : ticked.delete(run.id));
  const label = `Overlay run ${run.id}`;
  return h("input", { type: "checkbox", "aria-label": label, checked: ticked.has(run.id), onchange });
}

// With none ticked, it takes the first measured ones.
function overlayButton(runs, ticked) {
  const measured = runs.filter((run) => run.kind === "measure" && !run.superseded);
  const onclick = () => {
    const ids = ticked.size > 0 ? [...ticked] : measured.slice(0, MOST_OVERLAID).map((r) => r.id);
    location.hash = address("curves", { runs: ids.join(",") });
  };
  return measured.length > 0 && h("button", { id: "overlay", onclick }, "Overlay steps");
}

function runTable(runs, results, first, ticked) {
  const units = new Map(results.map((result) => [result.metric, result.unit]));
  const metrics = [...new Set([first, ...units.keys()])].filter(
    (m) => units.has(m) && m !== "wall_time",
  );
  const column = (metric) => {
    const samples = results.filter((r) => r.metric === metric).flatMap((r) => r.samples ?? []);
    const values = new Map(samples.map((sample) => [sample.run, sample.value]));
    const unit = units.get(metric);
    return [unit ? `${metric} (${unit})` : metric, (run) => number(values.get(run.id)), ".number"];
  };
  const remarks = (run) => [
    run.reason,
    ...run.disturbances,
    ...run.notes,
    run.superseded && "its case has moved to another lane",
  ];
  return table(
    [
      ["", (run) => tickBox(run, ticked), ".tight"],
      ["Run", (run) => link(address(`run/${run.id}`), `run ${run.id}`), ".tight"],
      ["Kind", (run) => run.title],
      ["State", (run) => badge(run.state), ".tight"],
      ...metrics.slice(0, METRICS_BESIDE_RUNS).map(column),
      ["Time", (run) => run.wall_time !== null && span(run.wall_time), ".number"],
      ["Exit code", (run) => run.exit_code || null, ".number"],
      ["Attempts", (run) => run.attempts.length > 1 && run.attempts.length, ".number"],
      ["Agent", (run) => muted(run.agent)],
      ["Remarks", (run) => muted(remarks(run).filter(Boolean).join("; "))],
    ],
    runs,
  );
}

// With `metric`, `variant` and a labelQuery the address stands for a point of the history.
export function casePage(view, id, caseNumber) {
  const { metric, variant = "", "@benchmark": benchmark } = view.params;
  const ticked = new Set();
  const labelled = (result) => Object.keys(result.labels).length > 0;
  const chosen = (result) =>
    Object.entries(result.labels).every(([name, value]) => view.params[`@${name}`] === value);
  const render = (data) => {
    const { job, case: item, results, runs } = data;
    // A run has one value of each of these. Of a suite or a sweep, they have the chosen labels.
    const own = results.filter((result) => labelled(result) && chosen(result));
    const single = own.length > 0 ? own : results.filter((result) => !labelled(result));
    const point = single.find((result) => result.metric === metric && result.variant === variant);
    if (point?.samples?.length === 1 && !labelled(point))
      return location.replace(address(`run/${point.samples[0].run}`));
    const behind = point?.samples && new Set(point.samples.map((sample) => sample.run));
    const listed = behind ? runs.filter((run) => behind.has(run.id)) : runs;
    const order = [...new Set(results.map((result) => result.metric))];
    const byMetric = results.toSorted((a, b) => order.indexOf(a.metric) - order.indexOf(b.metric));
    return [
      heading({
        crumbs: jobCrumbs(job),
        title: `Case ${item.case}`,
        beside: [badge(item.state), chips({ ...item.params, ...point?.labels })],
        meta: [
          item.lane && `on ${item.lane}`,
          item.lane && `${item.devices} × ${item.device_model}`,
          item.started_at && `started ${time(item.started_at)}`,
          item.started_at &&
            item.finished_at &&
            `took ${elapsed(item.started_at, item.finished_at)}`,
        ],
      }),
      item.reason && notice(tone(item.state), caseTrouble(item), logTail(item)),
      panel(
        {
          title: count(listed.length, "run"),
          note: behind && `behind ${metric} = ${figure(point, "value")} ${point.unit}`,
          actions: [behind && link(address(view.path), "All runs"), overlayButton(listed, ticked)],
          footer:
            listed.length > RUNS_SHOWN &&
            `These are the last ${RUNS_SHOWN}; \`benchlane status ${job.id}\` lists all.`,
        },
        listed.length > 0
          ? runTable(listed.slice(-RUNS_SHOWN), single, metric, ticked)
          : empty("No run has started."),
      ),
      results.length > 0 &&
        panel({ title: "Results", footer: moreBenchmarks(data) }, resultTable(byMetric)),
    ];
  };
  return view.load("case", { job: id, case: caseNumber, benchmark }, render, {
    every: (data) => (data.case.finished_at ? 0 : 2000),
  });
}
