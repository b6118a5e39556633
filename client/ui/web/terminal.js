// Text as a terminal would leave it: colours, carriage returns, and lines that are drawn again.
import { h } from "./dom.js";

const NORMAL = "#6b7280 #ff7b84 #56c990 #e8b64f #7eaaff #c99bf5 #56c8e0 #d5dae3";
const BRIGHT = "#8b94a3 #ff9ea5 #7fe0ae #f5d07f #a3c2ff #dcbaff #86dcee #ffffff";
const PALETTE = `${NORMAL} ${BRIGHT}`.split(" ");
// A control sequence, a string for the terminal such as a title or a link, any other escape, one
// control character, or a run of text.
const TOKEN =
  /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b[\]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|([\0-\b\n-\x1f\x7f])|([^\0-\b\n-\x1f\x7f]+)/g;
// So that a few bytes cannot ask for a vast screen.
const FARTHEST_MOVE = 200;
const PLAIN = {};

function indexedColour(n) {
  if (n < 16) return PALETTE[n];
  if (n >= 232) return `rgb(${Array(3).fill(8 + 10 * (n - 232))})`;
  const level = (digit) => (digit % 6 === 0 ? 0 : 55 + 40 * (digit % 6));
  return `rgb(${[36, 6, 1].map((weight) => level(Math.floor((n - 16) / weight)))})`;
}

function restyled(style, codes) {
  let next = { ...style };
  while (codes.length > 0) {
    const code = codes.shift();
    const layer = (code >= 40 && code < 50) || code >= 100 ? "background" : "color";
    if (code === 0) next = {};
    else if (code === 1) next["font-weight"] = "bold";
    else if (code === 2) next.opacity = "0.7";
    else if (code === 3) next["font-style"] = "italic";
    else if (code === 4) next["text-decoration"] = "underline";
    else if (code === 22) next["font-weight"] = next.opacity = "";
    else if (code === 23) next["font-style"] = "";
    else if (code === 24) next["text-decoration"] = "";
    else if (code === 39 || code === 49) next[layer] = "";
    else if (code === 38 || code === 48) {
      next[layer] =
        codes.shift() === 5 ? indexedColour(codes.shift()) : `rgb(${codes.splice(0, 3)})`;
    } else if (code >= 30 && code < 48) next[layer] = PALETTE[code % 10];
    else if (code >= 90 && code < 108) next[layer] = PALETTE[8 + (code % 10)];
  }
  return Object.values(next).some(Boolean) ? next : PLAIN;
}

// Lines of cells, each [character, style]. A cell that was never written is a hole.
function emulate(text) {
  const lines = [[]];
  let [row, column, style] = [0, 0, PLAIN];
  for (const [, args, command, control, run] of text.matchAll(TOKEN)) {
    const line = lines[row];
    const n = Math.min(parseInt(args) || 0, FARTHEST_MOVE);
    if (run) for (const character of run) line[column++] = [character, style];
    else if (control === "\n") [row, column] = [row + 1, 0];
    else if (control === "\r") column = 0;
    else if (control === "\b") column = Math.max(0, column - 1);
    else if (command === "m") style = restyled(style, args.split(/[;:]+/).map(Number));
    else if (command === "K" && n === 1) line.fill(undefined, 0, column + 1);
    else if (command === "K") line.length = n === 0 ? Math.min(line.length, column) : 0;
    else if (command === "A" || command === "F") row = Math.max(0, row - (n || 1));
    else if (command === "B") row = Math.min(lines.length - 1, row + (n || 1));
    else if (command === "C")
      column = Math.min(column + (n || 1), Math.max(line.length, column, FARTHEST_MOVE));
    else if (command === "D") column = Math.max(0, column - (n || 1));
    else if (command === "G") column = Math.max(0, n - 1);
    if (command === "F") column = 0;
    lines[row] ??= [];
  }
  return lines;
}

// Text, and a span for each stretch that has a style.
export function terminalNodes(text) {
  const nodes = document.createDocumentFragment();
  let [stretch, current] = ["", PLAIN];
  const flush = () =>
    stretch && nodes.append(current === PLAIN ? stretch : h("span", { style: current }, stretch));
  for (const [row, line] of emulate(text).entries()) {
    if (row > 0) stretch += "\n";
    for (const [character, style] of Array.from(line, (cell) => cell ?? [" ", PLAIN])) {
      if (style !== current) {
        flush();
        [stretch, current] = ["", style];
      }
      stretch += character;
    }
  }
  flush();
  return nodes;
}
