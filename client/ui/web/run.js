// One run: its log, its metrics by step, what its devices did, where it ran, and its files.
import {
  address,
  badge,
  chips,
  code,
  empty,
  facts,
  fill,
  h,
  heading,
  link,
  notice,
  pager,
  panel,
  select,
  table,
  tone,
} from "./dom.js";
import { bytes, commit, fixed, shellWord, span, time } from "./format.js";
import { jobCrumbs } from "./jobs.js";
import { logPanel } from "./log.js";
import { deviceName, metricPanels, telemetryPanels } from "./readings.js";

function environment({ run, command }, node) {
  const lines = (pairs, between) =>
    pairs.length > 0 && h("pre", pairs.map((pair) => pair.join(between)).join("\n"));
  const met = node.contention;
  const device = (d) => h("div", `${deviceName(d)} ${d.model}`, d.driver && `, driver ${d.driver}`);
  return panel(
    { title: "Environment" },
    facts([
      ["Command", h("pre", command.script || command.argv.map(shellWord).join(" "))],
      ["Setup", command.setup && h("pre", command.setup)],
      ["Parameters", chips(command.params)],
      ["Variables", lines(command.env, "=")],
      ["Links", lines(command.links, " → ")],
      ["Timeout", command.timeout_ms > 0 && span(command.timeout_ms / 1000)],
      ["Commit", run.commit && code(run.commit + (run.dirty ? "+dirty" : ""))],
      ["Agent", `${node.agent} (${node.host})`],
      ["Devices", node.devices.map(device)],
      ["CPU", node.cpu],
      [
        "CPUs allowed",
        met &&
          `${met.cpus}${met.others_cpus === null ? "" : `; others kept ${fixed(met.others_cpus, 1)} busy`}`,
      ],
      ["Kernel", node.kernel],
    ]),
  );
}

function artifacts(view, { job, run, artifacts: files, paging }) {
  const several = run.attempts.at(-1).nodes.length > 1;
  const none = job.pruned
    ? ["They were pruned."]
    : ["None so far. A run brings back all that it leaves in", "$BENCHLANE_OUT"];
  return panel(
    {
      title: "Artifacts",
      note: run.attempts.length > 1 && "of the latest attempt",
      footer: pager(view, paging),
    },
    files.length === 0
      ? empty(...none)
      : table(
          [
            ["File", (file) => h("a", { href: file.address, download: "" }, file.name), ".symbol"],
            ["Node", (file) => several && file.node, ".number"],
            ["Size", (file) => bytes(file.size), ".number"],
          ],
          files,
        ),
  );
}

function runHeading(view, { job, run, title }, attempt, node) {
  const attempts = run.attempts.map((a) => [a.number, `${a.number}: ${a.state}`]);
  const nodes = attempt.nodes.map((n) => [n.rank, `${n.rank}: ${n.agent}`]);
  const latest = attempt === run.attempts.at(-1);
  return [
    heading({
      crumbs: [
        ...jobCrumbs(job),
        link(address(`job/${job.id}/case/${run.case}`), `case ${run.case}`),
      ],
      title: `Run ${run.id}`,
      beside: [badge(attempt.state), chips(run.params)],
      meta: [
        title,
        `on ${node.agent}`,
        `started ${time(attempt.started_at)}`,
        latest && run.wall_time !== null && `took ${span(run.wall_time)}`,
        node.exit_code !== null && `exit code ${node.exit_code}`,
        run.commit && h("span", "commit ", code(commit(run.commit, run.dirty))),
      ],
      actions: [
        attempts.length > 1 &&
          select("Attempt", attempts, attempt.number, (n) => view.go({ attempt: n, log: null })),
        nodes.length > 1 &&
          select("Node", nodes, node.rank, (n) => view.go({ node: n, log: null })),
        run.kind === "profile" &&
          h("a.button", { href: address(`job/${job.id}/profile`, { run: run.id }) }, "Profile"),
      ],
    }),
    attempt.reason && notice(tone(attempt.state), attempt.reason),
    attempt.disturbances.map((text) => notice("warn", `Disturbed: ${text}`)),
    latest && run.notes.map((text) => notice("plain", text)),
    run.superseded &&
      notice("warn", "Its case has moved to another lane since, so it enters no result."),
  ];
}

export function runPage(view, id) {
  const [top, metrics, log, telemetry, details] = [1, 2, 3, 4, 5].map(() => h(".stack"));
  let logged, live;
  const render = (data) => {
    const { run } = data;
    const attempt =
      run.attempts.find((a) => String(a.number) === view.params.attempt) ?? run.attempts.at(-1);
    const node = attempt.nodes.find((n) => String(n.rank) === view.params.node) ?? attempt.nodes[0];
    const task = { run: id, attempt: attempt.number, node: node.rank };
    live = attempt.finished_at ? null : attempt.number;
    if (logged !== attempt.number)
      fill(
        log,
        logPanel(view, task, () => live === attempt.number),
      );
    logged = attempt.number;
    if (attempt === run.attempts.at(-1)) {
      view.load(
        "steps",
        { run: id, page: view.params.metrics },
        (steps) => metricPanels(view, steps),
        { into: metrics, every: () => (live === null ? 0 : 1000) },
      );
    } else {
      fill(metrics);
    }
    if (attempt.finished_at && node.devices.some((device) => device.vendor !== "cpu")) {
      view.load("telemetry", task, (readings) => telemetryPanels(node, readings), {
        into: telemetry,
      });
    } else {
      fill(telemetry);
    }
    fill(details, h(".columns", environment(data, node), artifacts(view, data)));
    return runHeading(view, data, attempt, node);
  };
  // Its values come when its case ends, and a lost run may get another attempt.
  const every = ({ job, run }) => (run.state === "running" ? 1000 : job.finished_at ? 0 : 5000);
  view.load("run", { run: id, page: view.params.page }, render, { into: top, every });
  return [top, metrics, log, telemetry, details];
}
