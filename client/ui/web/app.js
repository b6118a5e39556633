// Shows the page that the address names. All of it follows the "#", so any path prefix works.
import { casePage } from "./case.js";
import { changesPage } from "./changes.js";
import { empty, fill, heading, holdFocus, panel } from "./dom.js";
import { fleetPage } from "./fleet.js";
import { historyPage } from "./history.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./jobs.js";
import { overlayPage } from "./overlay.js";
import { overviewPage } from "./overview.js";
import { profilePage } from "./profile.js";
import { runPage } from "./run.js";
import { View } from "./view.js";

const lostPage = () => [
  heading({ title: "No such page" }),
  panel({}, empty("The dashboard has no page at this address.")),
];

const ROUTES = [
  [/^$/, "overview", overviewPage],
  [/^jobs$/, "jobs", jobsPage],
  [/^job\/([\w.+-]+)$/, "jobs", jobPage],
  [/^job\/([\w.+-]+)\/case\/(\d+)$/, "jobs", casePage],
  [/^job\/([\w.+-]+)\/profile$/, "jobs", profilePage],
  [/^run\/(\d+)$/, "jobs", runPage],
  [/^curves$/, "jobs", overlayPage],
  [/^history$/, "history", historyPage],
  [/^changes$/, "changes", changesPage],
  [/^fleet$/, "fleet", fleetPage],
  [/(?:)/, "", lostPage],
];

const main = document.querySelector("main");
const tabs = [...document.querySelectorAll(".top nav a")];
let view;

function show() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [pattern, section, page] = ROUTES.find(([pattern]) => pattern.test(path));
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.section === section ? "page" : null;

  // A filter or a page of a list leaves the reader where they were.
  const stays = view?.path === path;
  const restoreFocus = stays ? holdFocus(main) : () => {};
  main.style.minHeight = stays ? `${main.offsetHeight}px` : "";
  if (view && !stays) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  view?.leave();
  main.ariaBusy = "true";
  view = new View(path, Object.fromEntries(new URLSearchParams(query)), () => {
    main.dataset.shown = location.hash;
    if (main.ariaBusy === "false") return;
    main.ariaBusy = "false";
    performance.mark("ready");
    main.style.minHeight = "";
    restoreFocus();
  });
  fill(main, page(view, ...path.match(pattern).slice(1)));
  view.wait();
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select"))
    return;
  tabs.find((tab) => tab.ariaKeyShortcuts === event.key)?.click();
});
show();
