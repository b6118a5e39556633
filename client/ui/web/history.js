// The names that have a history, and the trends of one.
import { changeTable } from "./changes.js";
import {
  address,
  checkbox,
  chips,
  code,
  empty,
  h,
  heading,
  link,
  muted,
  pager,
  panel,
  select,
  table,
} from "./dom.js";
import { commit, count, finite, number, time } from "./format.js";
import { namesPage } from "./names.js";
import { trendColumns } from "./sparkline.js";
import { pointAddress, pointRemarks, trendPlot } from "./trend.js";

const POINTS_A_PAGE = 20;
const PERIODS = [
  [undefined, "any time"],
  ["7d", "7 days"],
  ["30d", "30 days"],
  ["90d", "90 days"],
  ["365d", "a year"],
];
const LEGEND =
  "The band spans a point's runs. A dashed line is a change or, in grey, a tag or a note; ◆ a new machine, driver or spec, and × a disturbed or excluded point. Click a point for its runs.";

function filters(view, facets) {
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  const facet = ([key, values]) =>
    (values.length > 1 || key in view.params) &&
    select(
      key.startsWith("p.") ? key.slice(2) : key[0].toUpperCase() + key.slice(1),
      [
        [undefined, key === "metric" ? "the job's own" : "any"],
        ...values.sort(natural).map((v) => [v, v || "(none)"]),
      ],
      view.params[key],
      (value) => view.go({ [key]: value, page: null }),
    );
  return h(
    ".row",
    view.params.series
      ? link(view.with({ series: null, points: null }), "All series")
      : Object.entries(facets).map(facet),
    h(
      ".row.end",
      select("Within", PERIODS, view.params.since, (since) => view.go({ since })),
      checkbox("With uncommitted edits", "dirty" in view.params, (on) =>
        view.go({ dirty: on ? 1 : null }),
      ),
    ),
  );
}

// What tells a series from the others, or `alone` all that it is.
function seriesChips(series, facets, alone) {
  const varies = (key) => alone || facets[key].length > 1;
  const params = Object.fromEntries(
    Object.entries(series.params).filter(([name]) => varies(`p.${name}`)),
  );
  return chips(params, series.variant, varies("device") && series.device);
}

function seriesLink(view, series) {
  const { name, since, dirty } = view.params;
  return link(address("history", { name, since, dirty, series: series.series }), series.metric);
}

const seriesTable = (view, { series, facets, paging, most_points: most }) =>
  panel(
    {
      title: `${number(paging.total)} series`,
      note: `the regressed first, each with up to ${most} of its latest points`,
      footer: pager(view, paging),
    },
    table(
      [
        ["Series", (one) => h(".row", seriesLink(view, one), seriesChips(one, facets, false))],
        ...trendColumns((one) => one),
      ],
      series,
    ),
  );

function seriesPanel(view, series, { facets, most_points: most }, alone) {
  const { points } = series;
  const latest = points.findLast((point) => !point.excluded);
  const undrawn = points.filter((point) => point.unit || finite(point.value) === null).length;
  return panel(
    {
      title: alone ? series.metric : seriesLink(view, series),
      note: seriesChips(series, facets, alone),
      actions:
        latest &&
        h(
          "span",
          { title: "The latest point" },
          h("strong", number(latest.value)),
          " ",
          muted(latest.unit ?? series.unit),
        ),
      footer: [
        points.length >= most
          ? `the latest ${count(most, "point")}`
          : count(points.length, "point"),
        series.better && `${series.better} is better`,
        undrawn > 0 && `${undrawn} not finite or in another unit`,
        series.muted && "muted",
      ]
        .filter(Boolean)
        .join(" · "),
    },
    points.length > 0 ? trendPlot(series, alone) : empty("No point in this period."),
  );
}

function pointsPanel(view, series) {
  const total = series.points.length;
  const page = Math.max(
    0,
    Math.min(parseInt(view.params.points) || 0, Math.floor((total - 1) / POINTS_A_PAGE)),
  );
  const figure = (header, key) => [header, (point) => point.n > 1 && number(point[key]), ".number"];
  return panel(
    {
      title: "Points",
      note: "newest first",
      footer: pager(view, { page, size: POINTS_A_PAGE, total }, "points"),
    },
    table(
      [
        [
          "Finished",
          (point) => link(pointAddress(series, point), time(point.finished_at)),
          ".nowrap",
        ],
        [
          "Value",
          (point) => [number(point.value), " ", muted(point.unit ?? series.unit)],
          ".number",
        ],
        figure("Least", "min"),
        figure("Greatest", "max"),
        figure("Runs", "n"),
        ["Commit", (point) => code(commit(point.commit, point.dirty))],
        ["Job", (point) => link(address(`job/${point.job}`), `#${point.job}`)],
        ["Agent", (point) => muted(point.agent)],
        ["Marks", (point) => muted(pointRemarks(point).join("; "))],
      ],
      series.points.toReversed().slice(page * POINTS_A_PAGE, (page + 1) * POINTS_A_PAGE),
    ),
  );
}

function trends(view, data) {
  const { series, facets, brief } = data;
  if (brief) return [filters(view, facets), seriesTable(view, data)];
  const only = series.length === 1 && series[0];
  const none =
    Object.keys(facets).length > 0
      ? "No series matches."
      : "No point counts towards a trend. Runs with uncommitted edits are left out unless you ask for them above, and jobs that compare commits always are.";
  return [
    filters(view, facets),
    series.length === 0
      ? panel({}, empty(none))
      : [
          h(
            ".cards",
            series.map((one) => seriesPanel(view, one, data, Boolean(only))),
          ),
          h("p.muted", LEGEND),
        ],
    only &&
      only.changes.length > 0 &&
      panel({ title: "Changes" }, changeTable(only.changes.toReversed().slice(0, 50), false)),
    only && only.points.length > 0 && pointsPanel(view, only),
  ];
}

export function historyPage(view) {
  const { name } = view.params;
  if (!name) return namesPage(view);
  return [
    heading({
      crumbs: [link(address("history"), "History")],
      title: name,
      actions: h("a.button", { href: address("jobs", { name }) }, "Its jobs"),
    }),
    view.load("history", view.params, (data) => trends(view, data), { every: () => 60_000 }),
  ];
}
