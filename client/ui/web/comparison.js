// The table of `benchlane compare`, with each interval drawn around 1.
import { verdictTone } from "./answer.js";
import {
  address,
  badge,
  fill,
  h,
  labelQuery,
  link,
  muted,
  pager,
  panel,
  select,
  table,
  tone,
} from "./dom.js";
import { finite, grouped } from "./format.js";

// The last columns of that table: baseline, variant, ratio, interval, runs, verdict, what it rules
// out, and notes.
const FIGURES = 8;
const ORDERS = [
  [undefined, "by verdict"],
  ["loss", "largest loss first"],
  ["gain", "largest gain first"],
];

// On a logarithmic scale, so that half and double lie equally far out. Returns the column.
function intervalColumn(rows) {
  const ends = rows.flatMap((row) => [row.ratio, row.low, row.high]).filter((v) => finite(v) > 0);
  const widest = Math.max(
    ...ends.map((v) => Math.abs(Math.log(v))),
    ...rows.map((row) => 2 * Math.log1p(row.tolerance ?? 0)),
    0.01,
  );
  const reach = Math.min(1.1 * widest, Math.log(100));
  const place = (ratio) => {
    const out = ratio === "inf" ? Infinity : Math.log(Math.max(0, finite(ratio)));
    return 50 + 50 * Math.max(-1, Math.min(1, out / reach));
  };
  const between = (low, high) => ({
    style: { left: `${place(low)}%`, width: `${place(high) - place(low)}%` },
  });
  const label = (ratio) => h("span", `${ratio.toPrecision(3)}×`);
  const cell = (row) =>
    (finite(row.ratio) > 0 || row.exact) &&
    h(
      ".span",
      { "data-tone": tone(row.verdict), "aria-hidden": "true" },
      h(".band", between(1 - row.tolerance, 1 + row.tolerance)),
      h(".axis"),
      row.low !== null && h(".range", between(row.low, row.high)),
      h(".dot", { style: { left: `${place(row.ratio)}%` } }),
    );
  return [
    h(".scale", label(Math.exp(-reach)), h("span", "1"), label(Math.exp(reach))),
    cell,
    ".wide",
  ];
}

const caseOf = (row) =>
  address(`job/${row.job}/case/${row.case}`, labelQuery(row.params));

const verdictBadge = ({ verdict }) => badge(verdict, verdictTone(verdict));

function verdictTable({ headers, rows, means }) {
  const first = headers.length - FIGURES;
  const all = [...rows, ...means.map((cells) => ({ cells }))];
  const figure = (i) => [headers[first + i], (row) => grouped(row.cells[first + i]), ".number"];
  return table(
    [
      [
        "Case",
        (row) => row.case && link(caseOf(row), `case ${row.case}`),
        ".tight",
      ],
      ...headers
        .slice(0, first)
        .map((header, i) => [header, (row) => (row.case ? row.cells[i] : muted(row.cells[i]))]),
      figure(0),
      figure(1),
      ["Ratio", (row) => row.cells[first + 2] && h("strong", row.cells[first + 2]), ".number"],
      intervalColumn(rows),
      figure(3),
      figure(4),
      ["Verdict", verdictBadge, ".tight"],
      ["Rules out", (row) => muted(row.cells.at(-2)), ".tight"],
      ["Notes", (row) => muted(row.cells.at(-1))],
    ],
    all,
  );
}

function choices(view, { axes, variants, results }) {
  const { across, baseline, metric } = view.params;
  const pairings = [
    [undefined, baseline ? `job ${baseline}` : variants > 1 ? "variants" : "nothing"],
    ...axes.map((axis) => [axis, `across ${axis}`]),
  ];
  const metrics = [...new Set(results.filter((r) => r.better).map((r) => r.metric))];
  const onchange = (event) =>
    view.go({ baseline: event.target.value.trim() || null, across: null, verdicts: null });
  return [
    axes.length > 0 &&
      select("Compare", pairings, across, (axis) =>
        view.go({ across: axis, baseline: null, verdicts: null }),
      ),
    h(
      "label",
      "Against job",
      h("input", {
        "aria-label": "Against job",
        value: baseline,
        placeholder: "id",
        size: 4,
        onchange,
      }),
    ),
    select("By", [[undefined, "the job's metrics"], ...metrics.map((m) => [m, m])], metric, (m) =>
      view.go({ metric: m }),
    ),
  ];
}

const differencesPanel = ({ headers, rows, cautions }) =>
  panel(
    { title: "What else differs", footer: cautions.map((line) => h("p", line)) },
    rows.length > 0 &&
      table(
        headers.map((header, i) => [i === 0 ? "Fact" : header, (row) => row[i], ".symbol"]),
        rows,
      ),
  );

export function comparisonPanel(view, jobData, into) {
  const { across, baseline, metric, order, verdicts: page } = view.params;
  const title = "Comparison";
  const actions = choices(view, jobData);
  if (jobData.variants < 2 && !across && !baseline) {
    return fill(into, panel({ title, note: "This job has no variants.", actions }));
  }
  const render = (data) => {
    if (data.none) return panel({ title, note: data.none });
    const footer = [
      h("p", "Values are geometric means over the runs. The grey band is the tolerance."),
      data.footnotes && h("pre", data.footnotes),
      pager(view, data.paging, "verdicts"),
    ];
    const ranking =
      data.paging.total > 2 &&
      select("Order", ORDERS, order, (chosen) => view.go({ order: chosen, verdicts: null }));
    return [
      panel(
        { title, note: data.tally, actions: [actions, ranking], footer },
        data.gate && h("p.caption", badge(data.gate.outcome), " ", data.gate.text),
        h("p.caption", data.caption),
        verdictTable(data),
      ),
      data.differences && differencesPanel(data.differences),
    ];
  };
  const failed = (alert) => panel({ title, actions }, h(".pad", alert));
  const question = { job: jobData.job.id, across, baseline, metric, order, page };
  view.load("comparison", question, render, { into, failed });
}
