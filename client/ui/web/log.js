// A log of any size, one window at a time. At its end it follows the run.
import { fill, h, panel, queryString } from "./dom.js";
import { bytes } from "./format.js";
import { terminalNodes } from "./terminal.js";

const WINDOW = 128 << 10;
// A window gives up at most this much to start and end with whole lines.
const LINE_REACH = 4 << 10;
const NEWLINE = 10;

async function read(view, task, offset, limit = WINDOW) {
  const response = await view.fetch("log", { ...task, offset, limit });
  const data = new Uint8Array(await response.arrayBuffer());
  const start = Number(response.headers.get("Log-Offset"));
  return { data, start, end: start + data.length, size: Number(response.headers.get("Log-Size")) };
}

function fromLineStart(part) {
  const cut = part.start === 0 ? 0 : part.data.subarray(0, LINE_REACH).indexOf(NEWLINE) + 1;
  return { ...part, data: part.data.subarray(cut), start: part.start + cut };
}

function toLineEnd(part) {
  const kept = part.data.lastIndexOf(NEWLINE) + 1;
  if (part.end >= part.size || kept === 0 || part.data.length - kept > LINE_REACH) return part;
  return { ...part, data: part.data.subarray(0, kept), end: part.start + kept };
}

// `task` is {run, attempt, node}. `isLive` tells whether more may come.
export function logPanel(view, task, isLive) {
  const screen = h("pre.log.short", { tabindex: 0, "aria-label": "Log" });
  const state = h("span", { role: "status" });
  const controls = h(".row");
  let shown = { start: 0, end: 0, size: 0 };
  let atEnd = false;
  let latest;

  function draw(part, scrollToEnd) {
    shown = part;
    screen.classList.toggle("short", part.size < 4096 && !isLive());
    screen.replaceChildren(terminalNodes(new TextDecoder().decode(part.data)));
    screen.scrollTop = scrollToEnd ? screen.scrollHeight : 0;
    const step = (text, possible, onclick) =>
      h("button", { id: `log-${text}`, disabled: !possible, onclick }, text);
    const onchange = (event) => goTo(Number(event.target.value), fromLineStart);
    fill(
      controls,
      part.data.length < part.size && [
        h("input", {
          type: "range",
          "aria-label": "Place in the log",
          max: part.size - 1,
          value: part.start,
          onchange,
        }),
        step("Start", part.start > 0, () => goTo(0)),
        step("Earlier", part.start > 0, earlier),
        step("Later", part.end < part.size, () => goTo(shown.end)),
        step("End", !atEnd, toEnd),
      ],
    );
  }

  function describe(paused) {
    const { start, end, size } = shown;
    const part =
      end - start < size
        ? `${bytes(end - start)} from byte ${start.toLocaleString("en-US")} of `
        : "";
    const live = paused
      ? ", paused until you scroll to the end"
      : isLive() && atEnd
        ? ", following"
        : "";
    state.textContent = (size === 0 ? "nothing printed" : part + bytes(size)) + live;
  }

  // Only the latest request is drawn. Returns whether asking again could help.
  async function show(wanted, { end = false, scrollToEnd = end } = {}) {
    const mine = (latest = wanted);
    atEnd = end;
    try {
      const part = await wanted;
      if (mine !== latest || view.left) return false;
      if (part.end !== shown.end || part.start !== shown.start || !end) draw(part, scrollToEnd);
      view.remember({ log: end ? null : part.start });
      describe();
    } catch (error) {
      state.textContent = error.message;
      return error.passing;
    }
  }

  const goTo = (offset, align = (part) => part) =>
    show(read(view, task, offset).then(align).then(toLineEnd));
  const toEnd = () => show(read(view, task).then(fromLineStart), { end: true });
  function earlier() {
    const offset = Math.max(0, shown.start - WINDOW);
    show(read(view, task, offset, shown.start - offset).then(fromLineStart), { scrollToEnd: true });
  }

  // Whoever has scrolled up or selected something is reading.
  const isBeingRead = () =>
    screen.scrollTop + screen.clientHeight < screen.scrollHeight - 8 ||
    (!getSelection().isCollapsed && screen.contains(getSelection().anchorNode));

  async function follow() {
    let behind = isLive();
    behind = (await view.wait(view.params.log ? goTo(view.params.log) : toEnd())) || behind;
    while (behind && !view.left) {
      await view.pause(1000);
      if (!screen.isConnected) return;
      if (!atEnd || isBeingRead()) {
        if (atEnd) describe(true);
        continue;
      }
      behind = isLive();
      behind = (await toEnd()) || behind;
    }
  }

  follow();
  const download = h(
    "a.button",
    { href: `api/download${queryString(task)}`, download: "" },
    "Download",
  );
  return panel({ title: "Log", note: state, actions: [controls, download] }, screen);
}
