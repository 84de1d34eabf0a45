// One clip: its labels, and its frames and boxes, which are fetched as they are needed.

import { ask, get } from "./api.js";

/** @import {Episode, FrameBoxes, Media, NamedBox, Span, State, Track} from "./types.js" */

const KEPT = 900;

/**
 * The place of the last item whose start is not after `value`, or -1.
 * @template T @param {T[]} items @param {number} value @param {(item: T) => number} startOf
 */
function lastFrom(items, value, startOf) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (startOf(items[middle]) <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** @template {Span | Episode} T @param {T[]} spans In order. @param {number} frame */
export function spanAt(spans, frame) {
  const found = spans[lastFrom(spans, frame, (span) => span[0])];
  return found && frame < found[1] ? found : undefined;
}

/**
 * @template T
 * @param {Map<number, Promise<T>>} cache @param {number} key @param {() => Promise<T>} fetch
 */
function cached(cache, key, fetch) {
  const promise = cache.get(key) ?? fetch();
  cache.delete(key);
  cache.set(key, promise);
  promise.catch(() => cache.delete(key));
  const [oldest] = cache.keys();
  if (cache.size > KEPT) cache.delete(oldest);
  return promise;
}

export class Clip {
  /** @type {Map<number, Promise<Blob>>} */
  #pictures = new Map();
  /** @type {Map<number, Promise<{objects: NamedBox[][], people: NamedBox[][]}>>} */
  #chunks = new Map();
  /** @type {Map<string, Track>} */
  tracks = new Map();
  /** The frame that is on the screen. */
  frame = 0;
  /** @type {FrameBoxes} Those of that frame. */
  boxes = { objects: [], people: [] };

  /** @param {string} name @param {string} generation @param {Media} media @param {State} state */
  constructor(name, generation, media, state) {
    this.name = name;
    this.generation = generation;
    this.media = media;
    this.state = state;
    this.length = media.times.length;
    this.isVideo = this.length > 1;
    this.update(state);
  }

  /** @param {string} name @param {string} generation */
  static async open(name, generation) {
    const [media, state] = await Promise.all([get("media", name), get("state", name)]);
    return new Clip(name, generation, media, state);
  }

  /** Returns whether the boxes have changed. @param {State} state */
  update(state) {
    if (state.revision < this.state.revision) return false;
    const changed = state.boxesRevision !== this.state.boxesRevision;
    if (changed) this.#chunks.clear();
    this.state = changed ? state : { ...state, objects: this.state.objects };
    this.tracks = new Map(state.objects.map((track) => [track.id, track]));
    return changed;
  }

  /** When a frame appears, in seconds. @param {number} frame */
  time(frame) {
    return this.media.times[frame] ?? this.media.duration;
  }

  /** @param {number} seconds */
  frameAt(seconds) {
    return Math.max(0, lastFrom(this.media.times, seconds, Number));
  }

  /** @param {number} frame */
  picture(frame) {
    return cached(this.#pictures, frame, async () =>
      (await ask("picture", this.name, frame)).blob(),
    );
  }

  /** @param {number} frame @returns {Promise<FrameBoxes>} */
  async boxesAt(frame) {
    const { chunk } = this.media;
    const number = Math.floor(frame / chunk);
    const all = await cached(this.#chunks, number, () => get("boxes", this.name, number));
    return { objects: all.objects[frame % chunk], people: all.people[frame % chunk] };
  }
}
