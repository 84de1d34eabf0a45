// The picture, and positions on it.

import { byId, el, percent, tinted } from "./dom.js";

/** @import {Box, Point} from "./types.js" */
/** @import {Clip} from "./clip.js" */

/** @param {Clip} clip */
export function fitPicture({ media }) {
  byId("picture").style.setProperty("--aspect", String(media.width / media.height));
  byId("shapes").setAttribute("viewBox", `0 0 ${media.width} ${media.height}`);
}

/** The media's pixels in one of the screen's. @param {Clip} clip */
export function pixelSize(clip) {
  return clip.media.width / Math.max(1, byId("picture").clientWidth);
}

/** In the media's pixels, and inside it. @param {Clip} clip @param {MouseEvent} event @returns {Point} */
export function pointOf({ media }, event) {
  const { left, top, width, height } = byId("picture").getBoundingClientRect();
  const inside = (/** @type {number} */ share) => Math.max(0, Math.min(1, share));
  return [
    inside((event.clientX - left) / width) * media.width,
    inside((event.clientY - top) / height) * media.height,
  ];
}

/** @param {Point[]} points @returns {Box} */
export function around(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/**
 * @template T
 * @param {T[]} items @param {(item: T) => number[]} boxOf @param {Point} point
 */
export function smallestAt(items, boxOf, [x, y]) {
  const size = (/** @type {T} */ item) => {
    const [x1, y1, x2, y2] = boxOf(item);
    return x1 <= x && x <= x2 && y1 <= y && y <= y2 ? (x2 - x1) * (y2 - y1) : Infinity;
  };
  return items.filter((item) => size(item) < Infinity).sort((a, b) => size(a) - size(b))[0];
}

/**
 * @param {Clip} clip @param {number[]} box @param {string} kind @param {number | null} hue
 * @param {(Node | string | false | undefined)[]} tag
 */
export function boxElement({ media }, [x1, y1, x2, y2], kind, hue, ...tag) {
  const label = tag.some(Boolean) && el("span", { className: "tag" }, ...tag);
  const element = el("div", { className: `box ${kind}` }, label);
  element.classList.toggle("large", (x2 - x1) * (y2 - y1) > 0.08 * media.width * media.height);
  element.classList.toggle("at-top", y1 < 0.05 * media.height);
  element.classList.toggle("at-right", x1 > 0.8 * media.width);
  Object.assign(element.style, {
    left: percent(x1 / media.width),
    top: percent(y1 / media.height),
    width: percent((x2 - x1) / media.width),
    height: percent((y2 - y1) / media.height),
  });
  return tinted(element, hue);
}
