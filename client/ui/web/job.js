// A job: its comparison, its parity, and its matrix with states and results.
import { answerBanner, stateBadge } from "./answer.js";
import { axesPanel } from "./axes.js";
import { comparisonPanel } from "./comparison.js";
import {
  address,
  badge,
  checkbox,
  chips,
  code,
  empty,
  fill,
  h,
  heading,
  link,
  muted,
  notice,
  pager,
  panel,
  table,
  tone,
} from "./dom.js";
import { commit, count, elapsed, figure, number, time } from "./format.js";
import { stateFilter, tagBadge } from "./jobs.js";
import { parityPanel } from "./parity.js";
import { sweepPanels } from "./sweep.js";

const METRICS_SHOWN = 4;

function jobHeading({ job, variants, constants, profiled }) {
  return heading({
    crumbs: [link(address("jobs"), "Jobs"), muted(`#${job.id}`)],
    title: job.name,
    beside: [stateBadge(job, variants), job.tags.map(tagBadge), chips(constants)],
    meta: [
      `submitted ${time(job.created_at)} by ${job.user}`,
      job.origin !== "user" && `origin: ${job.origin}`,
      job.parent && h("span", "from ", link(address(`job/${job.parent}`), `job ${job.parent}`)),
      job.commit && h("span", "commit ", code(commit(job.commit, job.dirty))),
      job.baseline_commit && h("span", "against ", code(commit(job.baseline_commit))),
      job.started_at && job.finished_at && `took ${elapsed(job.started_at, job.finished_at)}`,
    ],
    actions: [
      profiled && h("a.button", { href: address(`job/${job.id}/profile`) }, "Profile"),
      h(
        "a.button",
        { href: address("history", { name: job.name, dirty: job.dirty ? 1 : null }) },
        "History",
      ),
    ],
  });
}

const jobNotes = ({ notes }) =>
  notes.map(({ user, at, text }) => notice("plain", text, " ", muted(`${user}, ${time(at)}`)));

export const resultCell = (result) =>
  result && [
    result.disturbed && [badge("disturbed"), " "],
    result.excluded && [badge("excluded"), " "],
    h(
      "span",
      { title: `${count(result.n, "run")}, from ${figure(result, "min")} to ${figure(result, "max")}` },
      figure(result, "value"),
    ),
    muted(result.spread && ` ${result.spread}`),
  ];

// Its variant and its labels.
export const sideOf = ({ variant, labels }) =>
  [variant, ...Object.entries(labels).map((label) => label.join("="))].filter(Boolean).join(" ");

export const moreBenchmarks = ({ job, more_benchmarks: more }) =>
  more > 0 && h("p", `\`benchlane results ${job.id}\` has ${count(more, "more benchmark")}.`);

export const logTail = (item) =>
  item.log_tail.length > 0 && h("pre.tail", item.log_tail.join("\n"));

// Why it waits or failed.
export const caseTrouble = (item) => [
  item.reason,
  item.failed_run && [" · ", link(address(`run/${item.failed_run}`), "its log")],
];

// A column for each metric and unit, the job's own first.
function metricColumns({ results, declared }, all) {
  const keys = new Map(results.map((r) => [JSON.stringify([r.metric, r.unit]), r]));
  const rank = ({ metric }) =>
    declared.includes(metric) ? declared.indexOf(metric) : declared.length;
  const sorted = [...keys.values()].sort((a, b) => rank(a) - rank(b));
  const shown = all ? sorted : sorted.slice(0, METRICS_SHOWN);
  const columns = shown.map(({ metric, unit }) => [
    unit ? `${metric} (${unit})` : metric,
    (row) => resultCell(row.results.find((r) => r.metric === metric && r.unit === unit)),
    ".number",
  ]);
  return { columns, total: sorted.length };
}

function matrix(view, data) {
  const { job, axes, cases, results, map, paging } = data;
  const caseAddress = (n) => address(`job/${job.id}/case/${n}`);
  const rows = cases.flatMap((item) => {
    const own = results.filter((result) => result.case === item.case);
    const sides = own.length > 0 ? [...new Set(own.map(sideOf))] : [""];
    return sides.map((variant, i) => ({
      item: i === 0 && item,
      variant,
      results: own.filter((result) => sideOf(result) === variant),
    }));
  });
  const ofCase = (cell) => (row) => row.item && cell(row.item);
  const metrics = metricColumns(data, view.params.metrics === "all");
  const square = ([n, state]) =>
    h("a", {
      href: caseAddress(n),
      title: `case ${n}: ${state}`,
      tabindex: -1,
      "data-tone": tone(state),
    });
  const notes = [...new Set(results.flatMap((result) => result.notes))].slice(0, 8);
  const tally = ["succeeded", "failed", "cancelled"].filter((state) => job[`cases_${state}`] > 0);
  return panel(
    {
      title: count(job.cases_total, "case"),
      note: tally.map((state) => `${number(job[`cases_${state}`])} ${state}`).join(", "),
      actions: [
        metrics.total > METRICS_SHOWN &&
          checkbox(`All ${metrics.total} metrics`, view.params.metrics === "all", (on) =>
            view.go({ metrics: on ? "all" : null }),
          ),
        job.cases_total > 1 && stateFilter(view, { page: null }),
      ],
      footer: [notes.map((note) => h("p", note)), moreBenchmarks(data), pager(view, paging)],
    },
    map.length > 8 && h(".squares.pad", { "aria-hidden": "true" }, map.map(square)),
    rows.length === 0
      ? empty("No case is in that state.")
      : table(
          [
            ["Case", ofCase((item) => link(caseAddress(item.case), `case ${item.case}`)), ".tight"],
            ...axes.map((axis) => [
              axis,
              ofCase((item) => Object.hasOwn(item.params, axis) && item.params[axis]),
            ]),
            ["State", ofCase((item) => badge(item.state)), ".tight"],
            ["Variant", (row) => row.variant],
            ...metrics.columns,
            [
              "Runs",
              ofCase((item) => [
                item.run && [link(address(`run/${item.run}`), "live"), " "],
                `${item.runs_done} of ${item.runs_planned}`,
              ]),
              ".number",
            ],
            [
              "Lane",
              ofCase(
                (item) => item.lane && h("span.muted", { title: item.device_model }, item.lane),
              ),
              ".nowrap",
            ],
            ["Why", ofCase(caseTrouble)],
          ],
          rows,
          { detail: ofCase(logTail) },
        ),
  );
}

export function jobPage(view, id) {
  const parts = Array.from({ length: 7 }, () => h(".stack"));
  const [top, answer, sweeps, verdicts, axes, parity, cases] = parts;
  let judgedAt;
  const render = (data) => {
    const { job } = data;
    if (job.origin === "import") {
      return [
        jobHeading(data),
        jobNotes(data),
        panel(
          {},
          empty("This job is an import. It has no runs, and its points are in the history."),
        ),
      ];
    }
    fill(cases, matrix(view, data));
    // Verdicts change only when a case ends.
    const ended = job.cases_succeeded + job.cases_failed + job.cases_cancelled;
    if (ended > 0 && ended !== judgedAt) {
      judgedAt = ended;
      answerBanner(view, data, answer);
      if (data.has_load) sweepPanels(view, job, sweeps);
      else axesPanel(view, data, axes);
      comparisonPanel(view, data, verdicts);
      parityPanel(view, data, parity);
    }
    return [
      jobHeading(data),
      jobNotes(data),
      job.pruned && notice("plain", "Its logs, artifacts and source were pruned."),
    ];
  };
  const { page, state, across, baseline, metric } = view.params;
  view.load("job", { job: id, page, state, across, baseline, metric }, render, {
    into: top,
    every: ({ job }) => (job.finished_at ? 0 : 2000),
  });
  return parts;
}
