// How figures read. Numbers have the digits that the commands print, in groups of three.

// As printf does it: toFixed would round an exact half up, and not to the even digit.
export function fixed(value, decimals) {
  const exact = value.toFixed(Math.min(100, decimals + 25));
  const even = /[02468]\.?50{24}$/.test(exact);
  return even ? exact.slice(0, -25).replace(/\.$/, "") : value.toFixed(decimals);
}

export const grouped = (text) =>
  text.replace(/^-?\d{5,}(?=\.|$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

// Also takes "nan", "inf" and "-inf", and gives nothing for null.
export function number(value) {
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  if (size >= 1e15 || (size < 1 && size > 0)) {
    const [digits, power] = value.toExponential(3).split("e");
    if (power >= -4 && power < 4) return fixed(value, 3 - power);
    return `${digits}e${power[0]}${power.slice(1).padStart(2, "0")}`;
  }
  return grouped(fixed(value, Number.isInteger(value) || size >= 1e6 ? 0 : 3));
}

// A result's "value", "min" or "max", with the digits that its spread supports.
export const figure = (result, key) => grouped(result.shown[key]);

export const finite = (value) => (typeof value === "number" ? value : null);
export const milliseconds = (ns) => (ns === null ? "" : grouped(fixed(ns / 1e6, 3)));
export const percent = (part, whole) => (whole > 0 ? `${fixed((100 * part) / whole, 1)}%` : "");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${fixed(size / 1024 ** power, power === 0 ? 0 : 1)} ${unit}`;
}

const two = (n) => String(n).padStart(2, "0");

export function span(seconds) {
  if (seconds < 0.9995) return `${Math.round(Math.max(0, seconds) * 1000)} ms`;
  if (seconds < 59.95) return `${fixed(seconds, 1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${two(whole % 60)} s`;
  return `${Math.floor(whole / 3600)} h ${two(Math.floor(whole / 60) % 60)} min`;
}

export const elapsed = (from, to) =>
  from && to ? span((Date.parse(to) - Date.parse(from)) / 1000) : "";

// In the browser's zone.
export function time(iso) {
  if (!iso) return "";
  const at = new Date(iso);
  const day = `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())}`;
  return `${day} ${two(at.getHours())}:${two(at.getMinutes())}`;
}

// A git hash is cut short; an imported label such as a version is not.
export function commit(hash, dirty) {
  if (!hash) return "";
  return (/^[0-9a-f]{12,}$/i.test(hash) ? hash.slice(0, 8) : hash) + (dirty ? "+dirty" : "");
}

// For a command that the reader may paste.
export const shellWord = (word) =>
  /^[\w./=:,+@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
