// The pieces of the side panel.

import { edit } from "./app.js";
import { field } from "./dialog.js";
import { button, el, tinted } from "./dom.js";

/** @import {Clip} from "./clip.js" */

/** It is saved when it is left. @param {Clip} clip @param {"text" | "subject"} name @param {string} label @param {string} placeholder */
export function clipField(clip, name, label, placeholder) {
  const input = el("textarea", { value: clip.state[name], placeholder, rows: 1, maxLength: 2000 });
  input.onchange = () => edit(clip, "describe", { [name]: input.value });
  return field(label, input);
}

/** @param {string} title @param {Node[]} rows @param {string} hint @param {Node} [action] */
export function list(title, rows, hint, action) {
  const head = el("h2", {}, title, rows.length > 0 && el("small", {}, String(rows.length)), action);
  const body = el("div", { className: "rows", id: `list-${title.toLowerCase()}` }, ...rows);
  return el("section", {}, head, body, hint && el("p", { className: "hint" }, hint));
}

/**
 * @param {{name: string, hue: number | null, note?: Node | string | false}} shown
 * @param {() => unknown} choose @param {() => unknown} change
 */
export function row({ name, hue, note }, choose, change) {
  const swatch = el("i", { className: "swatch" });
  const main = button({ title: name }, choose, swatch, el("span", {}, name), note);
  const more = button({ className: "more", ariaLabel: `Edit ${name}` }, change, "Edit");
  return tinted(el("div", { className: "row" }, main, more), hue);
}
