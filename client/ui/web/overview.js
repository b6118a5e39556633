// What needs attention: open regressions, what runs, and what waits and why.
import { changeTable } from "./changes.js";
import {
  address,
  badge,
  chips,
  empty,
  fill,
  h,
  heading,
  link,
  muted,
  panel,
  table,
  tile,
} from "./dom.js";
import { devicesOnline } from "./fleet.js";
import { number } from "./format.js";
import { caseProgress, FIRST_JOB, jobLink, jobTable } from "./jobs.js";

const REGRESSIONS_SHOWN = 5;
const CASES_SHOWN = 3;

function regressions({ changes, paging }) {
  const more = paging.total > changes.length;
  return panel(
    {
      title: "Open regressions",
      note: more && `the newest ${changes.length} of ${number(paging.total)}`,
      actions: link(
        address("changes", { all: more ? null : 1 }),
        more ? "All of them" : "All changes",
      ),
    },
    changes.length > 0
      ? changeTable(changes)
      : empty(
          "No series has stepped to a worse level. To watch one every night:",
          "benchlane schedule add job.yaml --cron @daily",
        ),
  );
}

function doing(job) {
  const shown = job.running.slice(0, CASES_SHOWN);
  const line = (item) =>
    h(
      ".row",
      link(
        item.run ? address(`run/${item.run}`) : address(`job/${job.id}/case/${item.case}`),
        `case ${item.case}`,
      ),
      chips(item.params),
      muted(`${item.runs_done} of ${item.runs_planned} runs done on ${item.lane}`),
    );
  return [
    shown.map(line),
    job.running_count > shown.length &&
      h("div", muted(`and ${job.running_count - shown.length} more`)),
    job.waiting && h("div", muted(`case ${job.waiting.case}: `), job.waiting.reason),
  ];
}

function active({ active: jobs, running, queued }) {
  const more = running.count + queued.count > jobs.length;
  return panel(
    { title: "Running and waiting", note: more && "the newest of each" },
    jobs.length === 0
      ? empty("Nothing runs, and nothing waits.")
      : table(
          [
            ["Job", jobLink],
            ["State", (job) => badge(job.state), ".tight"],
            ["Cases done", caseProgress],
            ["Now", doing],
            ["User", (job) => job.user],
          ],
          jobs,
        ),
  );
}

function tiles(data) {
  const jobs = (label, state) =>
    tile({
      label,
      value: number(data[state].count) + (data[state].more ? "+" : ""),
      href: address("jobs", { state }),
    });
  const { agents } = data.fleet;
  const online = agents.filter((agent) => agent.state !== "offline").length;
  const { devices, noun } = devicesOnline(agents);
  const held = devices.filter((device) => device.job).length;
  const href = address("fleet");
  return [
    jobs("Jobs running", "running"),
    jobs("Jobs waiting", "queued"),
    tile({ label: `${noun} in use`, value: held, unit: `of ${devices.length}`, href }),
    tile({
      label: "Agents online",
      value: online,
      unit: `of ${agents.length}`,
      href,
      kind: online < agents.length && "warn",
    }),
  ];
}

export function overviewPage(view) {
  const strip = h(".tiles");
  const label = "Open regressions";
  let first = tile({ label, value: "…" });
  let others = [];
  const changes = view.load(
    "changes",
    { size: REGRESSIONS_SHOWN },
    (data) => {
      const { total } = data.paging;
      first = tile({
        label,
        value: number(total),
        href: address("changes"),
        kind: total > 0 && "bad",
      });
      fill(strip, first, others);
      return regressions(data);
    },
    {
      every: () => 30_000,
      into: h(".stack", panel({ title: label }, empty("Looking through the history…"))),
    },
  );
  const rest = view.load(
    "overview",
    {},
    (data) => {
      others = tiles(data);
      fill(strip, first, others);
      const { jobs } = data.recent;
      if (jobs.length === 0) return panel({ title: "Jobs" }, empty(...FIRST_JOB));
      const actions = link(address("jobs"), "All jobs");
      return [active(data), panel({ title: "Latest jobs", actions }, jobTable(view, jobs))];
    },
    { every: () => 2000 },
  );
  return [heading({ title: "Overview" }), strip, changes, rest];
}
