// What a variant's profile changed against its baseline's, kernel by kernel.
import { badge, h, muted, panel, table } from "./dom.js";
import { milliseconds } from "./format.js";

export const symbol = (kernel) =>
  h("span", { title: kernel.name }, kernel.short_name ?? kernel.name);

export function diffPanel(diff) {
  const footer = [...diff.problems, ...(diff.cautions ?? [])].map((text) => h("p", text));
  const title = `What changed: ${diff.title}`;
  if (!diff.figures) return panel({ title, footer });
  const changed = diff.kernels.filter((kernel) => kernel.status !== "same");
  const rows = [...diff.figures, ...changed];
  const reach = Math.max(1, ...rows.map((row) => Math.abs(row.delta_ns)));
  const block = ({ delta_ns: delta, status }) => {
    const width = (50 * Math.abs(delta)) / reach;
    const style = { left: `${delta < 0 ? 50 - width : 50}%`, width: `${width}%` };
    return h(
      ".span",
      { "data-tone": !status ? "plain" : delta > 0 ? "bad" : "good", "aria-hidden": "true" },
      h(".axis"),
      h(".block", { style }),
    );
  };
  const calls = (row) =>
    [...new Set([row.before_count, row.after_count].map((n) => Math.round(n * 100) / 100))].join(
      " to ",
    );
  return panel(
    {
      title,
      note: diff.scale,
      footer: [
        changed.length === 0 && h("p", "Every name takes the same time on both sides."),
        footer,
      ],
    },
    table(
      [
        [
          diff.of_operators ? "Operator" : "Kernel",
          (row) => (row.status ? symbol(row) : muted(`(${row.name})`)),
          ".symbol",
        ],
        ["Status", (row) => badge(row.status), ".tight"],
        [
          h(".scale", h("span", "less time"), h("span", "0"), h("span", "more time")),
          block,
          ".wide",
        ],
        [
          "Change (ms)",
          (row) => h("strong", row.delta_ns >= 0 && "+", milliseconds(row.delta_ns)),
          ".number",
        ],
        ["Before (ms)", (row) => milliseconds(row.before_ns), ".number"],
        ["After (ms)", (row) => milliseconds(row.after_ns), ".number"],
        ["Calls", (row) => row.status && calls(row), ".number"],
      ],
      rows,
    ),
  );
}
