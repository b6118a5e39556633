// What a run printed step by step, and what its devices did meanwhile.
import { h, notice, pager, panel, tile } from "./dom.js";
import { number } from "./format.js";
import { curveCautions, lineOfCurve, linesPlot, STEP_AXIS } from "./plot.js";

const GAUGES = [
  ["utilisation_pct", "Device load", "%"],
  ["memory_used_mb", "Device memory", "MiB"],
  ["power_w", "Power", "W"],
  ["temperature_c", "Temperature", "°C"],
  ["clock_mhz", "Clock", "MHz"],
  ["tensor_pct", "Tensor cores", "%"],
];

export const deviceName = (device) => `${device.vendor}:${device.index}`;

export function metricPanels(view, { metrics, paging }) {
  const chart = (metric) =>
    panel(
      {
        title: `${metric.name} by step`,
        note: metric.scaled ? "as printed, before `scale` or `per_device`" : "as printed",
        footer: curveCautions([metric]),
      },
      linesPlot(`${metric.name} by step`, [lineOfCurve(metric)], {
        x: STEP_AXIS,
        y: metric.scaled ? {} : { title: metric.unit, unit: metric.unit },
      }),
    );
  const valued = metrics.filter((metric) => metric.value !== null);
  const stepped = metrics.filter(
    (metric) => metric.count > 1 || (metric.count === 1 && metric.value === null),
  );
  return [
    valued.length > 0 &&
      h(
        ".panel.strip",
        valued.map(({ name, value, unit }) => tile({ label: name, value: number(value), unit })),
      ),
    stepped.length > 0 && h(".cards", stepped.map(chart)),
    pager(view, paging, "metrics"),
  ];
}

export function telemetryPanels(node, readings) {
  const watched = node.devices.filter((device) => Object.hasOwn(readings, device.id));
  if (watched.length === 0)
    return panel({ title: "Device telemetry", note: "No reading was taken during this run." });
  const chart = ([key, title, unit]) => {
    const lines = watched
      .map((device) => ({
        name: deviceName(device),
        xs: readings[device.id].seconds,
        ys: readings[device.id][key],
      }))
      .filter((line) => line.ys.some((value) => value !== null));
    const y = {
      title: unit,
      unit,
      range: unit === "%" ? { min: 0, suggestedMax: 100 } : { min: 0, grace: "10%" },
    };
    return (
      lines.length > 0 && panel({ title }, linesPlot(title, lines, { x: { title: "second" }, y }))
    );
  };
  const throttles = new Set(
    watched.flatMap((device) => readings[device.id].throttle).filter(Boolean),
  );
  return [
    throttles.size > 0 && notice("warn", `Clocks were held down: ${[...throttles].join("; ")}`),
    h(".cards", GAUGES.map(chart)),
  ];
}
