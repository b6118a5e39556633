// Where series stepped to another level.
import {
  address,
  badge,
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
  table,
  tone,
} from "./dom.js";
import { commit, number, time } from "./format.js";

function commits({ commit_before: before, commit_after: after }) {
  if (!before && !after) return null;
  return code(
    before === after
      ? `${commit(after)} (both)`
      : `${commit(before) || "?"}..${commit(after) || "?"}`,
  );
}

export function changeTable(changes, withSeries = true) {
  const series = (change) =>
    h(
      ".row",
      link(
        address("history", { name: change.name, series: change.series }),
        `${change.name}: ${change.metric}`,
      ),
      chips(change.params, change.variant),
    );
  return table(
    [
      ["Series", (change) => withSeries && series(change)],
      ["Device", (change) => withSeries && muted(change.device)],
      [
        "Change",
        (change) => h("strong.toned", { "data-tone": tone(change.verdict) }, change.size),
        ".number",
      ],
      ["Verdict", (change) => badge(change.verdict), ".tight"],
      [
        "Level",
        (change) => [`${number(change.before)} → ${number(change.after)} `, muted(change.unit)],
        ".nowrap",
      ],
      ["Commits", commits, ".nowrap"],
      ["Since", (change) => muted(time(change.finished_at)), ".nowrap"],
      ["Notes", (change) => muted(change.notes)],
      ["Id", (change) => muted(change.id), ".number"],
    ],
    changes,
  );
}

export function changesPage(view) {
  const { all, page } = view.params;
  const render = ({ changes, paging }) => {
    if (changes.length === 0) {
      return panel(
        {},
        empty(
          all ? "No series has stepped to another level." : "There is no open regression.",
          "benchlane changes --all",
        ),
      );
    }
    const hint = h(
      "p",
      "To take one off the list: ",
      code(`benchlane changes --ack ${changes[0].id} --note WHY`),
    );
    return panel({ footer: [pager(view, paging), !all && hint] }, changeTable(changes));
  };
  const actions = checkbox("Also improvements and settled changes", Boolean(all), (on) =>
    view.go({ all: on ? 1 : null, page: null }),
  );
  return [
    heading({ title: all ? "All changes" : "Open regressions", actions }),
    view.load("changes", { all, page }, render, { every: () => 30_000 }),
  ];
}
