// What the parts of the page share, and how an edit reaches the server.

import { post, Unreachable } from "./api.js";
import { toast } from "./dom.js";

/** @import {Folder, Mode, State, Status} from "./types.js" */
/** @import {Clip} from "./clip.js" */

export const app = {
  /** @type {Status | null} */
  status: null,
  /** @type {Folder | null} */
  folder: null,
  /** @type {Clip | null} */
  clip: null,
  /** @type {Mode | null} */
  mode: null,
  /** Edits that the server has not answered yet. */
  waiting: 0,
  isUnreachable: false,
};

/** @typedef {"state" | "frame" | "status" | "edited"} Topic */
const topics = new EventTarget();

/** @param {Topic} topic @param {() => void} listener */
export function on(topic, listener) {
  topics.addEventListener(topic, listener);
}

/** @param {Topic} topic */
export function announce(topic) {
  topics.dispatchEvent(new Event(topic));
}

/** @param {unknown} error */
export function report(error) {
  if (!(error instanceof Unreachable)) {
    return toast(error instanceof Error ? error.message : String(error), "error");
  }
  app.isUnreachable = true;
  announce("status");
}

/** @param {Clip} clip @param {State} state */
export async function showState(clip, state) {
  if (clip.update(state)) {
    const { frame } = clip;
    const boxes = await clip.boxesAt(frame);
    if (frame === clip.frame) clip.boxes = boxes;
  }
  if (clip === app.clip) announce("state");
}

let queue = Promise.resolve(true);

/**
 * Edits are sent one at a time, in order. Resolves to whether this one was taken.
 * @param {Clip} clip @param {string} name @param {() => object} body
 */
function send(clip, name, body) {
  app.waiting += 1;
  announce("status");
  queue = queue.then(async () => {
    try {
      const state = await post(name, { clip: clip.name, generation: clip.generation, ...body() });
      if (app.status) app.status.saved = false;
      await showState(clip, state);
      return true;
    } catch (error) {
      report(error);
      if (error instanceof Unreachable) toast("That change was not saved.", "error");
      announce("state");
      return false;
    } finally {
      app.waiting -= 1;
      announce("status");
      announce("edited");
    }
  });
  return queue;
}

/** @param {Clip} clip @param {string} kind @param {object} values As in edits.py. */
export function edit(clip, kind, values) {
  const request = { kind, frame: clip.frame, ...values };
  return send(clip, "edit", () => ({ revision: clip.state.revision, edit: request }));
}

/** @param {Clip} clip @param {"undo" | "redo"} direction */
export function undo(clip, direction) {
  return send(clip, "undo", () => ({ direction }));
}
