// Lists of jobs.
import { answerCell, stateBadge } from "./answer.js";
import {
  address,
  code,
  empty,
  gauge,
  h,
  heading,
  link,
  muted,
  panel,
  select,
  table,
} from "./dom.js";
import { commit, elapsed, time } from "./format.js";

export const FIRST_JOB = [
  "There is no job yet. Any command is a benchmark:",
  "benchlane run --repeat 5 -- python train.py",
];
const STATES = ["queued", "running", "succeeded", "failed", "cancelled"];

export const stateFilter = (view, reset) =>
  select("State", [[undefined, "any"], ...STATES.map((s) => [s, s])], view.params.state, (state) =>
    view.go({ state, ...reset }),
  );

export const tagBadge = (tag) => h("code", { title: "tag" }, tag);
export const jobLink = (job) => link(address(`job/${job.id}`), muted(`#${job.id} `), job.name);
export const jobCrumbs = (job) => [
  link(address("jobs"), "Jobs"),
  link(address(`job/${job.id}`), `#${job.id} ${job.name}`),
];

export function caseProgress(job) {
  const {
    cases_total: total,
    cases_succeeded: good,
    cases_failed: bad,
    cases_cancelled: off,
  } = job;
  const parts = [
    [good / total, "var(--good)"],
    [bad / total, "var(--bad)"],
    [off / total, "var(--plain)"],
  ];
  return total > 0 && gauge(parts, `${good + bad + off} of ${total}`);
}

export const jobTable = (view, jobs) =>
  table(
    [
      ["Job", (job) => [jobLink(job), job.tags.map((tag) => [" ", tagBadge(tag)])]],
      ["Verdict", (job) => answerCell(view, job)],
      ["State", (job) => stateBadge(job, job.variants), ".tight"],
      ["Cases done", caseProgress],
      ["Failed", (job) => job.cases_failed > 0 && job.cases_failed, ".number"],
      ["Origin", (job) => job.origin !== "user" && job.origin],
      ["User", (job) => job.user],
      ["Commit", (job) => code(commit(job.commit, job.dirty))],
      ["Submitted", (job) => muted(time(job.created_at)), ".number"],
      [
        "Took",
        (job) => job.origin !== "import" && elapsed(job.started_at, job.finished_at),
        ".number",
      ],
    ],
    jobs,
  );

export function jobsPage(view) {
  const { name, user, state, after } = view.params;
  const field = (label, key) => {
    const onchange = (event) => view.go({ [key]: event.target.value.trim() || null, after: null });
    const attributes = {
      "aria-label": label,
      value: view.params[key],
      placeholder: "exactly",
      size: 14,
      onchange,
    };
    return h("label", label, h("input", attributes));
  };
  const render = ({ jobs, next }) => {
    const footer =
      (after || next > 0) &&
      h(
        ".row",
        h(
          "button.end",
          { id: "newest", disabled: !after, onclick: () => view.go({ after: null }) },
          "Newest",
        ),
        h(
          "button",
          { id: "older", disabled: !next, onclick: () => view.go({ after: next }) },
          "Older",
        ),
      );
    const none = name || user || state || after ? ["No job matches."] : FIRST_JOB;
    return panel({ footer }, jobs.length > 0 ? jobTable(view, jobs) : empty(...none));
  };
  return [
    heading({
      title: "Jobs",
      actions: [field("Name", "name"), field("User", "user"), stateFilter(view, { after: null })],
    }),
    view.load("jobs", { name, user, state, after }, render, { every: () => 3000 }),
  ];
}
