// Line charts, by Chart.js.
import { h } from "./dom.js";
import { finite, number } from "./format.js";

export const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
export const nthColour = (n) => colour(`c${n % 8}`);

// Dashed upright lines, each {x, text, tone, low}. A label stands above the chart, or with `low` at
// its foot, and is left out if it would cover the one before.
const drawMarkers = (markers) => ({
  id: "markers",
  beforeDatasetsDraw({ ctx, chartArea, scales }) {
    ctx.save();
    ctx.font = `600 11px ${Chart.defaults.font.family}`;
    ctx.setLineDash([3, 3]);
    const taken = {};
    for (const { x, text, tone, low = false } of markers) {
      const at = scales.x.getPixelForValue(x);
      ctx.strokeStyle = ctx.fillStyle = colour(tone);
      ctx.beginPath();
      ctx.moveTo(at, chartArea.top);
      ctx.lineTo(at, chartArea.bottom);
      ctx.stroke();
      const width = ctx.measureText(text).width;
      const wanted = low ? at + 4 : at - width / 2;
      const left = Math.max(chartArea.left, Math.min(wanted, chartArea.right - width));
      if (left < taken[low]) continue;
      ctx.fillText(text, left, (low ? chartArea.bottom : chartArea.top) - 4);
      taken[low] = left + width + 6;
    }
    ctx.restore();
  },
});

function axis(title, ticks, more) {
  return {
    type: "linear",
    title: { display: Boolean(title), text: title, color: colour("muted"), padding: 2 },
    grid: { color: colour("grid"), drawBorder: false, tickLength: 6, tickColor: "transparent" },
    ticks: { color: colour("muted"), maxRotation: 0, ...ticks },
    ...more,
  };
}

function configure(spec) {
  const { datasets, x = {}, y = {}, markers = [], tooltip = {}, open, scatter } = spec;
  const xTicks = { maxTicksLimit: 8, autoSkipPadding: 24, includeBounds: false, ...x.ticks };
  return {
    type: "line",
    data: { datasets },
    plugins: [drawMarkers(markers), ...(spec.plugins ?? [])],
    options: {
      animation: false,
      maintainAspectRatio: false,
      locale: "en-US",
      layout: { padding: { top: 16, right: 6 } },
      interaction: { mode: "nearest", axis: scatter ? "xy" : "x", intersect: false },
      elements: { line: { borderWidth: 1.6 }, point: { radius: 0, hoverRadius: 4 } },
      scales: {
        x: axis(x.title, xTicks, x.range),
        y: axis(y.title, { maxTicksLimit: 6 }, y.range),
      },
      onClick: (event, [point]) => point && open?.(point.index),
      plugins: {
        legend: {
          display: Boolean(spec.legend),
          position: "bottom",
          labels: { color: colour("text"), boxWidth: 14, boxHeight: 2 },
        },
        tooltip: { backgroundColor: "#0c0f14f0", padding: 9, boxPadding: 4, ...tooltip },
      },
    },
  };
}

// Draws while it is in the document. The arrow keys walk its points, and Enter opens one.
class LinePlot extends HTMLElement {
  #chart;
  #at = null;
  #spec;
  #draw = () => {
    this.#chart?.destroy();
    Chart.defaults.font.family = getComputedStyle(this).fontFamily;
    Chart.defaults.font.size = 11;
    this.#spec = this.describe();
    this.style.cursor = this.#spec.open ? "pointer" : "";
    this.#chart = new Chart(this.firstChild, configure(this.#spec));
  };

  connectedCallback() {
    this.#draw();
    addEventListener("themechange", this.#draw);
    this.onkeydown = (event) => this.#walk(event);
  }

  disconnectedCallback() {
    removeEventListener("themechange", this.#draw);
    this.#chart.destroy();
    this.#chart = null;
  }

  #walk(event) {
    const { datasets, open } = this.#spec;
    const last = datasets[0].data.length - 1;
    if (event.key === "Enter" && last >= 0) return open?.(this.#at ?? last);
    const at = this.#at ?? last + 1;
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (to === undefined || last < 0 || event.altKey) return;
    event.preventDefault();
    this.#at = Math.max(0, Math.min(last, to));
    const active = datasets
      .map((set, datasetIndex) => ({ datasetIndex, index: this.#at }))
      .filter(({ datasetIndex }) => finite(datasets[datasetIndex].data[this.#at]?.y) !== null);
    this.#chart.setActiveElements(active);
    this.#chart.tooltip.setActiveElements(active, { x: 0, y: 0 });
    this.#chart.update();
  }
}
customElements.define("line-plot", LinePlot);

// `describe` gives what `configure` takes. It is called again when the theme changes.
export function plot(label, describe, tall = false) {
  const attributes = { tabindex: 0, role: "img", "aria-label": label };
  return Object.assign(h(tall ? "line-plot.tall" : "line-plot", attributes, h("canvas")), {
    describe,
  });
}

// A line for each {name, xs, ys}. One value that stands alone is a dot, since it makes no line.
// An `x` with {xs, labels} has its ticks there, and with `discrete` it is of words.
// With `baseline` the first line is wide and pale, so that one which agrees with it still shows.
export function linesPlot(label, lines, { x, y, markers, tall, baseline }) {
  const dataset = ({ name, xs, ys }, i) => {
    const known = (at) => finite(ys[at]) !== null;
    const pale = baseline && i === 0;
    const ink = nthColour(i) + (pale ? "55" : "");
    return {
      label: name,
      clip: false,
      data: xs.map((value, at) => ({ x: value, y: finite(ys[at]) })),
      borderColor: ink,
      backgroundColor: ink,
      ...(x.discrete && { borderDash: [3, 4] }),
      ...(pale && { borderWidth: 6, borderJoinStyle: "round", pointBorderWidth: 0 }),
      pointRadius: xs.map((value, at) =>
        xs.length <= 40 || !(known(at - 1) || known(at + 1)) ? 2 : 0,
      ),
    };
  };
  const { title, labels } = x;
  const labelAt = (place) => labels?.[x.xs.indexOf(place)] ?? place;
  const callbacks = {
    title: ([item]) => item && `${title} ${labelAt(item.raw.x)}`,
    label: (item) => `${item.dataset.label}: ${number(item.raw.y)} ${y.unit ?? ""}`,
  };
  const legend = lines.length > 1;
  const ends = lines.flatMap(({ xs }) => [...xs.slice(0, 1), ...xs.slice(-1)]);
  const [min, max] = [Math.min(...ends), Math.max(...ends)];
  if (min < max) x = { ...x, range: { min, max } };
  if (labels) {
    const afterBuildTicks = (scale) => (scale.ticks = x.xs.map((value) => ({ value })));
    const range = { ...x.range, afterBuildTicks, offset: true };
    x = { ...x, title: title + x.note, range, ticks: { callback: labelAt, maxTicksLimit: 20 } };
  }
  const describe = () => ({
    datasets: lines.map(dataset),
    x,
    y,
    markers,
    legend,
    tooltip: { callbacks },
  });
  return plot(label, describe, tall);
}

export const STEP_AXIS = { title: "step", ticks: { precision: 0 } };
export const lineOfCurve = (curve) => ({ name: curve.name, xs: curve.steps, ys: curve.values });

// What a plot of these curves does not show.
export function curveCautions(curves) {
  return curves
    .flatMap(({ name, count, steps, values }) => {
      const broken = values.findIndex((value) => finite(value) === null);
      return [
        count === 0 && `${name} has no steps.`,
        broken >= 0 && `${name} is ${values[broken]} at step ${steps[broken]}.`,
        steps.length < count && `${name}: ${number(count)} steps, thinned with every extreme kept.`,
      ].filter(Boolean);
    })
    .join(" ");
}
