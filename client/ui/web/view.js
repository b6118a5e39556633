// One visit to one address: its parameters, and the requests that end with it.
import { address, fill, h, notice, queryString } from "./dom.js";
import { time } from "./format.js";

export class View {
  #visit = new AbortController();
  #loads = new WeakMap(); // By the element that each fills.
  #waiting = 0;
  #onReady;

  constructor(path, params, onReady) {
    this.path = path;
    this.params = params;
    this.#onReady = onReady;
  }

  get left() {
    return this.#visit.signal.aborted;
  }

  leave() {
    this.#visit.abort();
  }

  // This address with other parameters. Null removes one.
  with(changes) {
    return address(this.path, { ...this.params, ...changes });
  }

  go(changes) {
    location.hash = this.with(changes);
  }

  // Only notes them in the address.
  remember(changes) {
    Object.assign(this.params, changes);
    history.replaceState(null, "", this.with({}));
    this.wait();
  }

  async fetch(endpoint, params = {}) {
    const response = await fetch(`api/${endpoint}${queryString(params)}`, {
      signal: this.#visit.signal,
    }).catch(() => {
      throw Object.assign(new Error("`benchlane ui` does not answer"), { passing: true });
    });
    if (response.ok) return response;
    throw Object.assign(new Error(await response.text()), { passing: response.status >= 500 });
  }

  // The page is ready once no such work is left.
  async wait(work) {
    ++this.#waiting;
    try {
      return await work;
    } finally {
      setTimeout(() => --this.#waiting === 0 && !this.left && this.#onReady());
    }
  }

  // A hidden tab asks for nothing.
  async pause(ms) {
    await new Promise((resume) => setTimeout(resume, ms));
    while (document.hidden && !this.left) {
      await new Promise((resume) =>
        document.addEventListener("visibilitychange", resume, { once: true }),
      );
    }
  }

  // Fills `into` with `render(data)`, and returns it. It asks again after `every(data)` ms, unless
  // that is 0, and says so when what it shows has gone stale. `failed` frames an error.
  load(
    endpoint,
    params,
    render,
    { every = () => 0, into = h(".stack"), failed = (alert) => alert } = {},
  ) {
    const mine = Symbol();
    this.#loads.set(into, mine);
    const wanted = () => !this.left && this.#loads.get(into) === mine;
    let shown, shownAt, alert, delay;
    const once = async () => {
      try {
        const text = await (await this.fetch(endpoint, params)).text();
        if (!wanted()) return;
        alert?.remove();
        const data = JSON.parse(text);
        if (text !== shown) fill(into, render(data));
        [shown, shownAt, delay] = [text, Date.now(), every(data)];
      } catch (error) {
        if (!wanted()) return;
        alert?.remove();
        alert = notice("bad", error.message, shown && `. This is as of ${time(shownAt)}.`);
        alert.role = "alert";
        shown ? into.prepend(alert) : fill(into, failed(alert));
        delay = error.passing ? 3000 : 0;
      }
    };
    (async () => {
      await this.wait(once());
      while (delay > 0 && wanted()) await this.pause(delay).then(once);
    })();
    return into;
  }
}
