// The parts that pages are made of. Every string becomes a text node: nothing here parses markup.
import { number } from "./format.js";

const present = (children) =>
  children.flat(Infinity).filter((child) => child !== false && (child ?? "") !== "");

// h("a.button", {href}, "text"). A child that is null, false or "" is left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length > 0) element.className = classes.join(" ");
  const given = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(given)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name !== "style") element.setAttribute(name, value);
    else for (const property of Object.entries(value)) element.style.setProperty(...property);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

const CONTROLS = "a, button, select, input, [tabindex]";
const identity = (control) => control.id || control.getAttribute("href") || control.ariaLabel;

// Returns a function that moves the focus to whatever has since replaced the focused control.
export function holdFocus(container) {
  const held = container.contains(document.activeElement) && identity(document.activeElement);
  const twins = () => [...container.querySelectorAll(CONTROLS)].filter((c) => identity(c) === held);
  const position = held ? twins().indexOf(document.activeElement) : -1;
  return () => position >= 0 && twins()[position]?.focus({ preventScroll: true });
}

export function fill(container, ...children) {
  const restoreFocus = holdFocus(container);
  container.replaceChildren(...present(children));
  restoreFocus();
}

export function queryString(params) {
  const text = new URLSearchParams(Object.entries(params).filter(([, v]) => (v ?? null) !== null));
  return String(text) && `?${text}`;
}

export const address = (path, params = {}) => `#/${path}${queryString(params)}`;
export const link = (href, ...text) => h("a", { href }, ...text);
export const muted = (...text) => present(text).length > 0 && h("span.muted", ...text);
export const code = (text) => Boolean(text) && h("code", text);

const TONES = {
  good: ["succeeded", "better", "match", "online", "ok", "faster", "gone", "open"],
  bad: [
    "failed",
    "timed_out",
    "worse",
    "newly_failed",
    "diverged",
    "closed",
    "offline",
    "alarm",
    "critical",
    "slower",
    "new",
  ],
  warn: [
    "lost",
    "inconclusive",
    "unresolved",
    "unsure",
    "draining",
    "warning",
    "missing",
    "failed_before",
    "disturbed",
    "excluded",
    "unable",
  ],
  busy: ["running"],
};
export const tone = (word) => Object.keys(TONES).find((t) => TONES[t].includes(word)) ?? "plain";
export const badge = (word, kind = tone(word)) =>
  Boolean(word) && h("span.badge", { "data-tone": kind }, word.replace("_", " "));
export const notice = (kind, ...text) => h(".notice", { "data-tone": kind }, ...text);

export function chips(params, ...more) {
  const all = present([
    Object.entries(params).map(([name, value]) => h("span.chip", muted(`${name}=`), value)),
    present(more).map((word) => h("span.chip", word)),
  ]);
  return all.length > 0 && h("span.chips", all);
}

// Sets the window's title too.
export function heading({ title, crumbs = [], beside, meta = [], actions }) {
  document.title = `${title} · benchlane`;
  return h(
    ".heading",
    crumbs.length > 0 && h("nav.crumbs", { "aria-label": "Above this page" }, crumbs),
    h(".row", h("h1", title), beside, h(".row.end", actions)),
    h(
      ".meta",
      present(meta).map((item) => h("span", item)),
    ),
  );
}

export function panel({ title, note, actions, footer }, ...body) {
  return h(
    "section.panel",
    title && h("header", h("h2", title), muted(note), h(".row.end", actions)),
    body,
    h("footer", footer),
  );
}

export const empty = (text, command) => h(".empty", h("p", text), code(command));

export function tile({ label, value, unit, note, href, kind }) {
  return h(
    href ? "a.panel.tile" : ".panel.tile",
    { href, "data-tone": kind },
    muted(label),
    h("strong", value, unit && h("small", ` ${unit}`)),
    note && h("small", note),
  );
}

// A column is [header, row => cell, classes]. One whose cells are all empty is left out. A row's
// `detail` stands below it, across all columns.
export function table(columns, rows, { isCurrent = () => false, detail = () => null } = {}) {
  const shown = columns
    .map(([header, cell, classes = ""]) => ({
      header,
      classes,
      cells: rows.map((row) => present([cell(row)])),
    }))
    .filter((column) => column.cells.some((cell) => cell.length > 0));
  const below = (content) => content && h("tr.detail", h("td", { colspan: shown.length }, content));
  const line = (row, i) => [
    h(
      "tr",
      { "aria-current": isCurrent(row) },
      shown.map((c) => h(`td${c.classes}`, c.cells[i])),
    ),
    below(detail(row)),
  ];
  const head = h(
    "tr",
    shown.map((c) => h(`th${c.classes.replace(".symbol", "")}`, c.header)),
  );
  return h(".scroll", h("table", h("thead", head), h("tbody", rows.map(line))));
}

// Pairs of a name and a value. One without a value is left out.
export function facts(pairs) {
  const known = pairs.filter(([, value]) => present([value]).length > 0);
  return h(
    "dl.facts.pad",
    known.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

// Each part is [share of the whole, a CSS colour].
export function bar(parts, classes = "") {
  const piece = ([share, colour]) =>
    h("span", { style: { width: `${100 * (share || 0)}%`, "--tone": colour ?? "var(--c0)" } });
  return h(`.bar${classes}`, { "aria-hidden": "true" }, parts.map(piece));
}

export const gauge = (parts, text) => h(".gauge", bar(parts), h("span.number", text));

// Each option is [value, text].
export function select(label, options, chosen, choose) {
  const known = options.some(([value]) => value === chosen);
  const all = known ? options : [...options, [chosen, chosen]];
  const onchange = (event) => choose(all[event.target.selectedIndex][0]);
  const option = ([value, text]) => h("option", { selected: value === chosen }, text);
  return h("label", label, h("select", { "aria-label": label, onchange }, all.map(option)));
}

export function checkbox(label, checked, choose) {
  const onchange = (event) => choose(event.target.checked);
  return h(
    "label",
    h("input", { type: "checkbox", "aria-label": label, checked, onchange }),
    label,
  );
}

// `key` is the address's parameter for the page.
export function pager(view, { page, size, total }, key = "page") {
  if (total <= size) return null;
  const last = Math.min(total, (page + 1) * size);
  const step = (text, to, possible) =>
    h(
      "button",
      { id: `${key}-${text}`, disabled: !possible, onclick: () => view.go({ [key]: to }) },
      text,
    );
  return h(
    ".row",
    muted(`${number(page * size + 1)} to ${number(last)} of ${number(total)}`),
    h(".row.end", step("Previous", page - 1, page > 0), step("Next", page + 1, last < total)),
  );
}

// Which of a case's results an address means: any parameter may be one of their labels.
export const labelQuery = (params) =>
  Object.fromEntries(Object.entries(params).map(([name, value]) => [`@${name}`, value]));
