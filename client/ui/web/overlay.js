// The step curves of chosen runs, of any jobs, drawn over one another.
import { address, empty, fill, h, heading, link, notice, panel } from "./dom.js";
import { curveCautions, lineOfCurve, linesPlot, STEP_AXIS } from "./plot.js";

export const MOST_OVERLAID = 8; // As many as there are colours.

async function curvesOf(view, id) {
  const [{ job, run, title }, { metrics }] = await Promise.all(
    ["run", "steps"].map(async (what) => (await view.fetch(what, { run: id })).json()),
  );
  return { id, name: `run ${id}: job ${job.id}, case ${run.case}, ${title}`, metrics };
}

// One for each metric and unit that some run has several steps of.
function charts(runs) {
  const keyOf = ({ name, unit, scaled }) => (scaled || !unit ? name : `${name} (${unit})`);
  const stepped = runs.flatMap(({ metrics }) => metrics.filter(({ count }) => count > 1));
  const none = { count: 0, steps: [], values: [] };
  const chart = (key) => {
    const curves = runs.map(({ id, metrics }) => ({
      ...(metrics.find((metric) => keyOf(metric) === key) ?? none),
      name: `run ${id}`,
    }));
    return panel(
      { title: `${key} by step`, note: "as printed", footer: curveCautions(curves) },
      linesPlot(`${key} by step`, curves.map(lineOfCurve), { x: STEP_AXIS, y: {}, tall: true }),
    );
  };
  const legend = runs.map(({ id, name }, i) =>
    h(
      "span",
      h("span.swatch", { style: { "--tone": `var(--c${i})` } }),
      link(address(`run/${id}`), name),
    ),
  );
  return [
    h(".row", legend),
    stepped.length > 0
      ? h(".cards", [...new Set(stepped.map(keyOf))].map(chart))
      : panel({}, empty("None of these runs has a metric of several steps.")),
  ];
}

export function overlayPage(view) {
  const ids = [...new Set((view.params.runs ?? "").split(/[\s,]+/).filter(Boolean))];
  const body = h(".stack");
  const onchange = (event) => view.go({ runs: event.target.value.trim() || null });
  if (ids.length === 0 || ids.length > MOST_OVERLAID) {
    const text = `Name 1 to ${MOST_OVERLAID} runs above, or tick them on a case's page.`;
    fill(body, panel({}, empty(text)));
  } else {
    view.wait(
      Promise.all(ids.map((id) => curvesOf(view, id))).then(
        (runs) => fill(body, charts(runs)),
        (error) => fill(body, notice("bad", error.message)),
      ),
    );
  }
  const input = { "aria-label": "Runs", value: ids.join(","), placeholder: "ids", onchange };
  return [heading({ title: "Step curves", actions: h("label", "Runs", h("input", input)) }), body];
}
