// The lanes below the picture. They show a window of the clip, which follows the playhead.

import { app } from "./app.js";
import { byId, clock, drag, el, percent, tinted } from "./dom.js";
import { seek } from "./player.js";

/** @import {Bar, Lane} from "./types.js" */
/** @import {Clip} from "./clip.js" */

const FIRST_WINDOW_S = 60;
const SHORTEST_WINDOW_S = 1;
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 14400];

const view = { start: 0, length: 1, isDragged: false };
const ruler = el("div", { className: "track" });
const playhead = el("div", { id: "playhead" });

/** @param {Clip} clip @param {number} start @param {number} length */
function setWindow({ media }, start, length) {
  view.length = Math.min(Math.max(length, SHORTEST_WINDOW_S), media.duration);
  view.start = Math.max(0, Math.min(start, media.duration - view.length));
}

/** @param {Clip} clip */
export function resetWindow(clip) {
  setWindow(clip, 0, FIRST_WINDOW_S);
}

/** About the playhead. @param {number} factor */
export function zoom(factor) {
  const { clip } = app;
  if (!clip) return;
  const now = clip.time(clip.frame);
  setWindow(clip, now - (now - view.start) / factor, view.length / factor);
  drawTimeline();
}

/** @param {number} seconds */
function shareOf(seconds) {
  return (seconds - view.start) / view.length;
}

/** @param {MouseEvent} event */
function timeOf(event) {
  const { left, width } = ruler.getBoundingClientRect();
  return view.start + Math.max(0, Math.min(1, (event.clientX - left) / width)) * view.length;
}

/** The nearest boundary between two frames. @param {Clip} clip @param {MouseEvent} event */
function edgeOf(clip, event) {
  const [seconds, frame] = [timeOf(event), clip.frameAt(timeOf(event))];
  return frame + Number(seconds - clip.time(frame) > clip.time(frame + 1) - seconds);
}

/** @param {Clip} clip @param {HTMLElement} element @param {number} start @param {number} end */
function place(clip, element, start, end) {
  const [left, right] = [start, end].map((f) => Math.max(0, Math.min(1, shareOf(clip.time(f)))));
  Object.assign(element.style, { left: percent(left), width: percent(Math.max(0, right - left)) });
}

/** @param {Clip} clip @param {Bar} bar */
function barElement(clip, bar) {
  const text = el("span", {}, bar.kind.includes("doubt") ? "" : bar.text);
  const element = el("div", { className: `bar ${bar.kind}`, title: bar.text }, text);
  place(clip, element, bar.start, bar.end);
  for (const side of /** @type {const} */ ([0, 1])) {
    const share = shareOf(clip.time(side ? bar.end : bar.start));
    if (!bar.moveEdge || share < -0.001 || share > 1.001) continue;
    const handle = el("div", { className: `edge ${side ? "end" : "start"}` });
    handle.title = "Drag to move this edge";
    handle.onpointerdown = (pressed) => {
      pressed.stopPropagation();
      view.isDragged = true;
      const follow = (/** @type {PointerEvent} */ event) => {
        const edge = edgeOf(clip, event);
        element.classList.add("dragged");
        place(clip, element, side ? bar.start : edge, side ? edge : bar.end);
        seek(edge);
      };
      drag(pressed, follow, (event, moved) => {
        view.isDragged = false;
        if (moved) bar.moveEdge?.(side, edgeOf(clip, event));
        else seek(side ? bar.end : bar.start);
      });
    };
    element.append(handle);
  }
  return tinted(element, bar.hue);
}

/** @param {Clip} clip @param {Lane} lane @param {HTMLElement} track */
function laneElement(clip, lane, track) {
  const isShown = (/** @type {Bar} */ bar) =>
    shareOf(clip.time(bar.end)) > 0 && shareOf(clip.time(bar.start)) < 1;
  for (const bar of lane.bars.filter(isShown)) track.append(barElement(clip, bar));
  track.onpointerdown = (pressed) => {
    const scrub = (/** @type {PointerEvent} */ event) => seek(clip.frameAt(timeOf(event)));
    scrub(pressed);
    drag(pressed, scrub);
    lane.select?.();
  };
  const head = el("div", { className: "head" }, ...lane.head);
  return el("div", { className: `lane ${lane.kind}` }, head, track);
}

function drawRuler() {
  const step = TICKS_S.find((seconds) => view.length / seconds <= 14) ?? view.length;
  ruler.replaceChildren();
  for (let n = Math.ceil(view.start / step); shareOf(n * step) < 0.97; n++) {
    const tick = el("span", { className: "tick" }, clock(n * step, step < 1 ? 1 : 0));
    tick.style.left = percent(shareOf(n * step));
    ruler.append(tick);
  }
}

export function drawTimeline() {
  const { clip, mode } = app;
  if (!clip || !mode || view.isDragged) return;
  drawRuler();
  const lanes = mode
    .lanes(clip)
    .map((lane) => laneElement(clip, lane, el("div", { className: "track" })));
  const scale = laneElement(clip, { head: [], bars: [], kind: "ruler" }, ruler);
  const marker = el("div", { className: "marker" }, playhead);
  byId("timeline").replaceChildren(el("div", { className: "lanes" }, scale, ...lanes, marker));
  playhead.style.left = percent(shareOf(clip.time(clip.frame)));
}

export function movePlayhead() {
  const { clip } = app;
  if (!clip) return;
  const now = clip.time(clip.frame);
  if (shareOf(now) < -0.01 || shareOf(now) > 1) {
    setWindow(clip, now - 0.1 * view.length, view.length);
    drawTimeline();
  }
  playhead.style.left = percent(shareOf(now));
}
