// What objects and people are called, and their colours and keys.

import { hueOf } from "./dom.js";

/** @import {Person, Track} from "./types.js" */
/** @import {Clip} from "./clip.js" */

/** @param {Clip} clip @param {string} id */
export function objectName(clip, id) {
  return `${clip.tracks.get(id)?.label || "object"} ${id}`;
}

/** @param {Clip} clip @param {string[]} objects */
export function choiceName(clip, objects) {
  return objects.map((id) => objectName(clip, id)).join(" + ") || "nothing";
}

/** @param {string | undefined} id */
export function objectHue(id) {
  if (id === undefined) return null;
  return hueOf([...id].reduce((sum, letter) => (sum * 11 + letter.charCodeAt(0)) % 1009, 0));
}

/** @param {Pick<Person, "name">} person */
export function personName({ name }) {
  return /^\d*$/.test(name) ? `Person ${name}`.trim() : name;
}

/** @type {WeakMap<Track[], Map<string, string>>} */
const known = new WeakMap();

/**
 * The key that chooses each object. Objects 1 to 9 have their own digit. Any other gets one that
 * is free for as long as it lives, if there is one.
 * @param {Clip} clip
 */
export function digits({ state: { objects } }) {
  const found = known.get(objects) ?? new Map();
  if (found.size) return found;
  const hasOwn = (/** @type {Track} */ track) => /^[1-9]$/.test(track.id);
  const endOf = (/** @type {Track} */ track) => track.spans[track.spans.length - 1][1];
  const holders = new Map([..."123456789"].map((d) => [d, objects.filter((o) => o.id === d)]));
  for (const track of objects) {
    const isApart = (/** @type {Track} */ other) =>
      endOf(other) <= track.spans[0][0] || endOf(track) <= other.spans[0][0];
    const free = [...holders].find(([, others]) => others.every(isApart));
    if (hasOwn(track)) found.set(track.id, track.id);
    else if (free) {
      found.set(track.id, free[0]);
      free[1].push(track);
    }
  }
  known.set(objects, found);
  return found;
}
