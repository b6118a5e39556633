// What a comparison came to, for lists and headings.
import { badge, fill, h, muted, notice, tone } from "./dom.js";

// Unlike a kernel, a benchmark that is gone is no gain, and a new one no loss.
const SUITE_TONES = { gone: "warn", new: "plain" };
export const verdictTone = (word) => SUITE_TONES[word] ?? tone(word);

const GATE_WORDS = { closed: "gate closed", unsure: "gate unsure", unable: "gate unable" };
const answerBadge = ({ word }) => badge(GATE_WORDS[word] ?? word, verdictTone(word));

// That a comparison succeeded says only that it ran, so it is not green.
export const stateBadge = (job, variants) =>
  badge(job.state, variants > 1 && job.state === "succeeded" ? "plain" : undefined);

// By visit and job. A list is redrawn every few seconds, and a verdict is too dear for that.
const cells = new WeakMap();

export function answerCell(view, job) {
  if (job.variants < 2 || !job.finished_at) return null;
  if (!cells.has(view)) cells.set(view, new Map());
  const known = cells.get(view);
  if (!known.has(job.id)) {
    const render = (answer) => answer.word && [answerBadge(answer), " ", muted(answer.text)];
    const failed = (alert) => muted(alert.textContent);
    const into = h("span", muted("…"));
    known.set(job.id, view.load("answer", { job: job.id }, render, { into, failed }));
  }
  return known.get(job.id);
}

export function answerBanner(view, { job, variants }, into) {
  if (variants < 2) return fill(into);
  const render = (answer) =>
    answer.word &&
    notice(
      verdictTone(answer.word),
      h("p.answer", answerBadge(answer), " ", !job.finished_at && "So far: ", answer.text),
    );
  // The comparison's own panel says why there is none.
  view.load("answer", { job: job.id }, render, { into, failed: () => null });
}
