// The moments that deserve a second look.

import { spanAt } from "./clip.js";

/** @import {Episode, Person, Span} from "./types.js" */
/** @import {Clip} from "./clip.js" */

/** A guess with a lower score is more often wrong than right. */
const SURE = 0.5;
/** Anything shorter is not worth a stop. */
const BRIEF_S = 0.3;

/** The parts of `span` that none of `others` covers. @param {Span} span @param {Span[]} others @returns {Span[]} */
function uncovered([start, end], others) {
  /** @type {Span[]} */
  const parts = [];
  let from = start;
  const near = others.filter(([a, b]) => a < end && b > start).sort((a, b) => a[0] - b[0]);
  for (const [a, b] of [...near, [end, end]]) {
    if (a > from) parts.push([from, a]);
    from = Math.max(from, b);
  }
  return parts;
}

/** Where a label's object has no box, so that the frames stay unlabelled. @param {Clip} clip @param {Person} person */
export function unseenParts(clip, person) {
  return person.labels.flatMap(([start, end, objects]) => {
    const seen = objects.flatMap((id) => clip.tracks.get(id)?.spans ?? []);
    return objects.length ? uncovered([start, end], seen) : [];
  });
}

/** In order of time. @param {Clip} clip @param {Person} person @returns {{frame: number, why: string}[]} */
export function doubts(clip, person) {
  const lasts = (/** @type {Span | Episode} */ [start, end]) =>
    clip.time(end) - clip.time(start) >= BRIEF_S;
  const found = unseenParts(clip, person)
    .filter(lasts)
    .map(([frame]) => ({
      frame,
      why: "Your object has no box here. Draw one, or choose another.",
    }));

  for (const [start, end, objects] of person.labels) {
    if (spanAt(person.guesses, end) && !spanAt(person.labels, end)) {
      found.push({ frame: end, why: "Your label ends here." });
    }
    for (const frame of objects.flatMap((id) => clip.tracks.get(id)?.jumps ?? [])) {
      const why = "The box of your object jumps here. Is it still on the same thing?";
      if (start < frame && frame < end) found.push({ frame, why });
    }
  }

  for (const guess of person.guesses) {
    const [frame, , objects, score] = guess;
    const label = spanAt(person.labels, frame);
    if (!label && score === null) found.push({ frame, why: "The model's guess changes here." });
    else if (!label && (score ?? 1) < SURE) found.push({ frame, why: "The model is unsure here." });
    else if (label && label[0] < frame && (score ?? 0) >= SURE && lasts(guess)) {
      const differs = !objects.some((id) => label[2].includes(id));
      if (differs) found.push({ frame, why: "The model sees another object than your label." });
    }
  }
  return found.sort((a, b) => a.frame - b.frame);
}
