// The names that have a history, the regressed first, each with its leading series.
import { address, chips, empty, fill, h, heading, link, muted, panel, table } from "./dom.js";
import { number, time } from "./format.js";
import { trendColumns } from "./sparkline.js";

const NAMES_SHOWN = 40;

function nameTable(entries, leads) {
  const leadOf = ({ name }) => leads.get(name);
  const seriesCell = (lead) => lead && h(".row", lead.metric, chips(lead.params, lead.variant));
  return table(
    [
      ["Name", ({ name }) => link(address("history", { name }), name)],
      ["Series", (entry) => seriesCell(leadOf(entry))],
      ...trendColumns(leadOf),
      ["Regressed", ({ regressed }) => regressed > 0 && `${number(regressed)} series`, ".number"],
      ["Latest job", ({ job }) => link(address(`job/${job}`), `#${job}`), ".number"],
      ["Submitted", (entry) => muted(time(entry.created_at)), ".number.tight"],
    ],
    entries,
  );
}

export function namesPage(view) {
  const list = h(".stack");
  const search = h("input", {
    type: "search",
    "aria-label": "Find a name",
    placeholder: "Find a name",
  });
  const leads = new Map();
  const render = (names) => {
    if (names.length === 0) {
      return panel(
        {},
        empty(
          "There is no history yet. Each case that finishes adds to it, or bring your own:",
          "benchlane import nights.csv --name resnet",
        ),
      );
    }
    names.sort((a, b) => (b.regressed > 0) - (a.regressed > 0) || b.job - a.job);
    const draw = () => {
      const wanted = search.value.trim().toLowerCase();
      const found = names.filter(({ name }) => name.toLowerCase().includes(wanted));
      const shown = found.slice(0, NAMES_SHOWN);
      const footer =
        found.length > NAMES_SHOWN && `The first ${NAMES_SHOWN} of ${number(found.length)}.`;
      fill(
        list,
        panel(
          { footer },
          shown.length > 0 ? nameTable(shown, leads) : empty("No name has that in it."),
        ),
      );
      const fetchLead = async ({ name }) => {
        leads.set(name, null);
        const { series } = await (await view.fetch("history", { name, lead: 1 })).json();
        leads.set(name, series[0]);
      };
      // A name whose series cannot be had keeps its row, and its own page says why.
      const asked = shown.filter(({ name }) => !leads.has(name)).map(fetchLead);
      if (asked.length > 0) view.wait(Promise.allSettled(asked).then(() => view.left || draw()));
    };
    search.oninput = draw;
    draw();
    return list;
  };
  return [heading({ title: "History", actions: search }), view.load("names", {}, render)];
}
