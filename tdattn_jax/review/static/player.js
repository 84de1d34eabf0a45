// Showing frames. Each picture comes by its number and appears together with its boxes.

import { announce, app, report } from "./app.js";
import { byId } from "./dom.js";

/** @import {Clip} from "./clip.js" */

const SPEEDS = [0.25, 0.5, 1, 2, 4];
/** Where frames come slowly, playback skips at most this much at a time, and slows down. */
const LONGEST_SKIP_S = 0.15;

export const player = { isPlaying: false, speed: 1, wanted: 0 };

/** Raised by whatever ends a playback. */
let turn = 0;
/** @type {Promise<void> | null} */
let seeking = null;

/** Resolves to a function that puts the frame on the screen. @param {Clip} clip @param {number} frame */
async function load(clip, frame) {
  const [bitmap] = await Promise.all([
    clip.picture(frame).then((blob) => createImageBitmap(blob)),
    clip.boxesAt(frame),
  ]);
  return async () => {
    const boxes = await clip.boxesAt(frame);
    if (clip !== app.clip) return;
    const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
    if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
      Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    }
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    bitmap.close();
    Object.assign(clip, { frame, boxes });
    announce("frame");
  };
}

async function catchUp() {
  /** @type {Clip | null} */
  let clip = null;
  let frame = -1;
  while (app.clip && (clip !== app.clip || frame !== player.wanted)) {
    clip = app.clip;
    frame = player.wanted;
    await (await load(clip, frame))();
  }
}

/** Pauses there. Of several frames that are asked for quickly, only the last is sure to be shown. @param {number} frame */
export function seek(frame) {
  pause();
  player.wanted = Math.max(0, Math.min(frame, (app.clip?.length ?? 1) - 1));
  seeking ??= catchUp()
    .catch(report)
    .finally(() => {
      seeking = null;
    });
  return seeking;
}

/** Resolves when the frame that was last asked for is on the screen. */
export async function settled() {
  await seeking;
}

export function pause() {
  turn += 1;
  if (!player.isPlaying) return;
  player.isPlaying = false;
  announce("frame");
}

export async function togglePlaying() {
  const { clip } = app;
  if (player.isPlaying || !clip?.isVideo) return pause();
  if (player.wanted === clip.length - 1) seek(0);
  const own = ++turn;
  player.isPlaying = true;
  await settled();
  announce("frame");
  await play(clip, () => own === turn).catch(report);
  if (own === turn) pause();
}

/** @param {Clip} clip @param {() => boolean} goesOn */
async function play(clip, goesOn) {
  let shownAt = performance.now();
  let stride = 1;
  while (goesOn() && clip.frame < clip.length - 1) {
    const next = Math.min(clip.frame + stride, clip.length - 1);
    const show = await load(clip, next);
    const due = shownAt + (1000 * (clip.time(next) - clip.time(clip.frame))) / player.speed;
    const lateS = Math.min(Math.max(0, performance.now() - due) / 1000, LONGEST_SKIP_S);
    stride = Math.max(1, clip.frameAt(clip.time(next) + lateS * player.speed) - next);
    if (next + stride < clip.length) clip.picture(next + stride).catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
    if (!goesOn()) return;
    shownAt = Math.max(due, performance.now() - 1000 * LONGEST_SKIP_S);
    player.wanted = next;
    await show();
  }
}

/** @param {number} notches */
export function changeSpeed(notches) {
  player.speed = SPEEDS[SPEEDS.indexOf(player.speed) + notches] ?? player.speed;
  announce("frame");
}

export function cycleSpeed() {
  changeSpeed(player.speed === SPEEDS.at(-1) ? 1 - SPEEDS.length : 1);
}
