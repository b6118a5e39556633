// A series in one line of a table.
import { badge, h, muted } from "./dom.js";
import { count, finite, number } from "./format.js";

const [WIDTH, HEIGHT, MARGIN] = [160, 28, 3];

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  element.append(...children);
  return element;
}

const inTrend = ({ points }) =>
  points.filter((p) => !p.disturbed && !p.excluded && !p.unit && finite(p.value) !== null);

function sparkline(series) {
  const values = inTrend(series).map((point) => point.value);
  if (values.length === 0) return null;
  // At least 10% from top to bottom, so that a steady series looks steady.
  const [least, greatest] = [Math.min(...values), Math.max(...values)];
  const middle = least / 2 + greatest / 2;
  const reach = Math.max(greatest / 2 - least / 2, Math.abs(middle) / 20) || 1;
  const places = values.map((value, i) => [
    WIDTH - MARGIN - ((WIDTH - 2 * MARGIN) * (values.length - 1 - i)) / (values.length - 1 || 1),
    HEIGHT / 2 - ((HEIGHT / 2 - MARGIN) * (value - middle)) / reach,
  ]);
  const [cx, cy] = places.at(-1);
  const label = `${count(values.length, "point")}, from ${number(least)} to ${number(greatest)}`;
  return h(
    ".sparkline",
    { role: "img", "aria-label": label, title: label, "data-tone": series.regression && "bad" },
    shape(
      "svg",
      { width: WIDTH, height: HEIGHT },
      shape("polyline", { points: places.join(" ") }),
      shape("circle", { cx, cy, r: 2 }),
    ),
  );
}

function latest(series) {
  const point = inTrend(series).at(-1);
  return point && [h("strong", number(point.value)), " ", muted(series.unit)];
}

// For a table whose rows `seriesOf` finds a series in.
export const trendColumns = (seriesOf) =>
  [
    ["Trend", sparkline, ".tight"],
    ["Latest", latest, ".number"],
    ["Regression", ({ regression }) => regression && badge(regression.size, "bad"), ".tight"],
  ].map(([header, cell, classes]) => [
    header,
    (row) => seriesOf(row) && cell(seriesOf(row)),
    classes,
  ]);
