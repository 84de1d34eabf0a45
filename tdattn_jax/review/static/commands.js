// The keys that every mode has, and the buttons and help that show all keys.

import { app, report, undo } from "./app.js";
import { dialog } from "./dialog.js";
import { button, el } from "./dom.js";
import { changeSpeed, pause, player, seek, settled, togglePlaying } from "./player.js";
import { zoom } from "./timeline.js";

/** @import {Command} from "./types.js" */

/** @param {number} direction */
function goToClip(direction) {
  const names = app.folder?.clips.map(({ name }) => name) ?? [];
  const next = names[names.indexOf(wantedClip() ?? names[0]) + direction];
  if (next !== undefined) location.hash = clipAddress(next);
}

/** @param {string} clip */
export function clipAddress(clip) {
  return `#${new URLSearchParams({ clip })}`;
}

export function wantedClip() {
  return new URLSearchParams(location.hash.slice(1)).get("clip");
}

/** @param {number} seconds */
function jump(seconds) {
  const { clip } = app;
  if (clip) seek(clip.frameAt(clip.time(player.wanted) + seconds + 0.005));
}

function showHelp() {
  pause();
  const rows = all().flatMap(({ shown, help }) => [
    el("dt", {}, el("kbd", {}, shown)),
    el("dd", {}, help),
  ]);
  const mouse =
    "Drag on the picture to draw, and drag a bar's edge on the timeline to move it. " +
    "Edit, in the list on the right, renames, merges and removes.";
  return dialog("Keys", [el("dl", {}, ...rows), el("p", {}, mouse)], [], "wide");
}

/** @type {Command[]} These act at once. The others first wait for the frame that was asked for. */
const moving = [
  {
    keys: [" "],
    shown: "Space",
    label: "Play",
    place: "shortcuts",
    videoOnly: true,
    help: "Play or pause",
    run: togglePlaying,
  },
  {
    keys: ["ArrowLeft", "ArrowRight"],
    shown: "← →",
    label: "Step",
    place: "shortcuts",
    videoOnly: true,
    help: "One frame back or on",
    run: (key) => seek(player.wanted + (key === "ArrowLeft" ? -1 : 1)),
  },
  {
    keys: ["Shift+ArrowLeft", "Shift+ArrowRight"],
    shown: "Shift ← →",
    videoOnly: true,
    help: "One second back or on",
    run: (key) => jump(key.endsWith("Left") ? -1 : 1),
  },
  {
    keys: ["Home", "End"],
    shown: "Home End",
    videoOnly: true,
    help: "The first or the last frame",
    run: (key) => seek(key === "Home" ? 0 : Infinity),
  },
  {
    keys: [",", "."],
    shown: ", .",
    videoOnly: true,
    help: "Play slower or faster",
    run: (key) => changeSpeed(key === "," ? -1 : 1),
  },
  {
    keys: ["-", "+", "="],
    shown: "− +",
    videoOnly: true,
    help: "Show more or less time on the timeline",
    run: (key) => zoom(key === "-" ? 0.5 : 2),
  },
];

/** @type {Command[]} */
const general = [
  {
    keys: ["PageUp", "PageDown"],
    shown: "PgUp PgDn",
    label: "Clip",
    place: "shortcuts",
    help: "The clip before, or the next one",
    run: (key) => goToClip(key === "PageUp" ? -1 : 1),
  },
  {
    keys: ["z", "Ctrl+z"],
    shown: "Z",
    label: "Undo",
    place: "actions",
    help: "Undo",
    enabled: () => Boolean(app.clip?.state.canUndo || app.waiting),
    run: () => app.clip && undo(app.clip, "undo"),
  },
  {
    keys: ["y", "Shift+z", "Ctrl+y", "Ctrl+Shift+z"],
    shown: "Y",
    label: "Redo",
    place: "actions",
    help: "Redo",
    enabled: () => Boolean(app.clip?.state.canRedo || app.waiting),
    run: () => app.clip && undo(app.clip, "redo"),
  },
  { keys: ["?"], shown: "?", label: "Keys", place: "actions", help: "This list", run: showHelp },
];

function all() {
  const commands = [...moving, ...(app.mode?.commands ?? []), ...general];
  return commands.filter(({ videoOnly }) => !videoOnly || app.clip?.isVideo);
}

/** @param {Command} command @param {string} key */
async function run(command, key) {
  try {
    if (!moving.includes(command)) await settled();
    if (command.enabled?.() ?? true) await command.run(key);
  } catch (error) {
    report(error);
  }
}

/** @param {"actions" | "shortcuts"} place */
export function buttonsFor(place) {
  return all()
    .filter((command) => command.place === place)
    .map((command) => {
      const properties = { title: command.help, disabled: !(command.enabled?.() ?? true) };
      const key = el("kbd", {}, command.shown);
      return button(properties, () => run(command, ""), key, command.label);
    });
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { target, key } = event;
  if (document.querySelector("dialog") || event.altKey || event.isComposing) return;
  if (target instanceof HTMLSelectElement) return;
  if (target instanceof HTMLTextAreaElement) {
    if (key !== "Enter" && key !== "Escape") return;
    event.preventDefault();
    return target.blur();
  }
  const isControl = target instanceof HTMLButtonElement || target instanceof HTMLAnchorElement;
  if (isControl && (key === "Enter" || key === " ")) return;

  // Shift is part of a sign such as "?", and on some keyboards of a digit.
  const shift = event.shiftKey && /^[a-z]/i.test(key) ? "Shift+" : "";
  const control = event.ctrlKey || event.metaKey ? "Ctrl+" : "";
  const name = control + shift + (key.length > 1 ? key : key.toLowerCase());
  const command = all().find(({ keys }) => keys.includes(name));
  if (!command) return;
  event.preventDefault();
  run(command, name);
}
