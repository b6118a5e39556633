// Machines and their devices, with health and load.
import {
  address,
  badge,
  chips,
  empty,
  gauge,
  h,
  heading,
  link,
  muted,
  notice,
  pager,
  panel,
  table,
  tile,
} from "./dom.js";
import { count, finite, fixed, number } from "./format.js";

const AGENTS_A_PAGE = 20;
const isAccelerator = (device) => device.vendor !== "cpu";

// The accelerators of connected agents, each once though two may offer it. With none, the CPU slots.
export function devicesOnline(agents) {
  const all = agents.filter((agent) => agent.state !== "offline").flatMap((agent) => agent.devices);
  const heldLast = all.filter(isAccelerator).sort((a, b) => Boolean(a.job) - Boolean(b.job));
  const devices = [...new Map(heldLast.map((device) => [device.id, device])).values()];
  return devices.length > 0 ? { devices, noun: "Devices" } : { devices: all, noun: "CPU slots" };
}

const holder = (job) => link(address(`job/${job}`), `job ${job}`);

// An agent that is offline has only what it last said, so it shows no use and no load.
function deviceTable(devices, online) {
  const reading = (key) => (device) => finite(device.reading?.[key]);
  const figure = (key, unit) => (device) =>
    reading(key)(device) !== null && `${fixed(reading(key)(device), 0)} ${unit}`;
  const load = reading("utilisation_pct");
  const memory = ({ memory_used_mb: used, memory_total_mb: total }) =>
    online && used !== null && total
      ? gauge([[used / total, "var(--c3)"]], `${number(used)} of ${number(total)} MiB`)
      : total && `${number(total)} MiB`;
  return table(
    [
      ["Device", (device) => `${device.vendor}:${device.index}`, ".tight"],
      [
        "Model",
        (device) => h("span", { title: device.driver && `driver ${device.driver}` }, device.model),
      ],
      ["Health", (device) => online && badge(device.health), ".tight"],
      [
        "Use",
        (device) =>
          device.job
            ? holder(device.job)
            : online && muted(device.problem ? "out of service" : "free"),
      ],
      [
        "Load",
        (device) =>
          load(device) !== null && gauge([[load(device) / 100]], `${fixed(load(device), 0)}%`),
      ],
      ["Memory", memory],
      ["Power", figure("power_w", "W"), ".number"],
      ["Temperature", figure("temperature_c", "°C"), ".number"],
      ["Clock", figure("clock_mhz", "MHz"), ".number"],
      [
        "Problem",
        (device) =>
          [device.problem, device.reading?.throttle]
            .filter(Boolean)
            .map((text) => h("p.toned", { "data-tone": "warn" }, text)),
      ],
    ],
    devices,
  );
}

function slotLine(slots) {
  const held = slots.filter((slot) => slot.job);
  return h(
    ".row",
    gauge(
      [[held.length / slots.length]],
      `${held.length} of ${count(slots.length, "CPU slot")} in use`,
    ),
    [...new Set(held.map((slot) => slot.job))].map(holder),
    h("span.end", slots[0].model),
  );
}

function agentPanel(agent) {
  const devices = agent.devices.filter(isAccelerator);
  const slots = agent.devices.filter((device) => !isAccelerator(device));
  return panel(
    {
      title: agent.name,
      note: h(".row", badge(agent.state), chips(agent.labels)),
      actions: muted(
        [agent.host, agent.kernel, agent.version && `benchlane ${agent.version}`]
          .filter(Boolean)
          .join(" · "),
      ),
      footer: [
        slots.length > 0 && slotLine(slots),
        agent.state !== "offline" &&
          devices.length === 0 &&
          agent.notes.map((note) => h("p", note)),
      ],
    },
    agent.problem && h(".pad", notice("warn", agent.problem)),
    devices.length > 0 && deviceTable(devices, agent.state !== "offline"),
  );
}

export function fleetPage(view) {
  const render = ({ agents }) => {
    if (agents.length === 0) {
      return panel(
        {},
        empty(
          "No agent has joined. On each machine:",
          "benchlane-agent --access agent.access --state DIR",
        ),
      );
    }
    const online = agents.filter((agent) => agent.state !== "offline").length;
    const { devices, noun } = devicesOnline(agents);
    const sick = devices.filter((device) => device.problem && !device.job).length;
    const page = Math.max(
      0,
      Math.min(parseInt(view.params.page) || 0, Math.floor((agents.length - 1) / AGENTS_A_PAGE)),
    );
    return [
      h(
        ".tiles",
        tile({
          label: "Agents online",
          value: online,
          unit: `of ${agents.length}`,
          kind: online < agents.length && "warn",
        }),
        tile({
          label: `${noun} in use`,
          value: devices.filter((device) => device.job).length,
          unit: `of ${devices.length}`,
        }),
        tile({ label: "Out of service", value: sick, kind: sick > 0 && "bad" }),
      ),
      agents.slice(page * AGENTS_A_PAGE, (page + 1) * AGENTS_A_PAGE).map(agentPanel),
      pager(view, { page, size: AGENTS_A_PAGE, total: agents.length }),
    ];
  };
  return [heading({ title: "Fleet" }), view.load("fleet", {}, render, { every: () => 2000 })];
}
