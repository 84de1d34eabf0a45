// What the user can do to the labels of attended objects.

import { announce, edit } from "./app.js";
import { spanAt } from "./clip.js";
import { choice, dialog, field, nameInput } from "./dialog.js";
import { el, toast } from "./dom.js";
import { doubts } from "./doubts.js";
import { digits, objectName, personName } from "./naming.js";
import { pause, seek } from "./player.js";

/** @import {Box, Person} from "./types.js" */
/** @import {Clip} from "./clip.js" */

/** Among several people, one who is out of sight for longer has left. */
const ABSENCE_S = 2;

/** @type {WeakMap<Clip, string>} */
const selected = new WeakMap();

/** The one whose attention a click sets. @param {Clip} clip */
export function activePerson(clip) {
  const { people } = clip.state;
  return people.find((person) => person.name === selected.get(clip)) ?? people[0];
}

/** @param {Clip} clip @param {Person} person */
export function selectPerson(clip, person) {
  if (person === activePerson(clip)) return;
  selected.set(clip, person.name);
  announce("state");
}

/** @param {Clip} clip */
export function nextPerson(clip) {
  const { people } = clip.state;
  selectPerson(clip, people[(people.indexOf(activePerson(clip)) + 1) % people.length]);
}

/** Whom an edit is about, and the frame at which they leave. @param {Clip} clip @param {number} frame */
function whose(clip, frame) {
  const { name, spans } = activePerson(clip);
  if (clip.state.people.length === 1 || !spans.length) return { person: name, until: null };
  const isLast = (/** @type {number} */ n) =>
    !spans[n + 1] || clip.time(spans[n + 1][0]) - clip.time(spans[n][1]) > ABSENCE_S;
  const n = spans.findIndex(([, end], place) => end > frame && isLast(place));
  return { person: name, until: spans[n]?.[1] ?? frame };
}

/** @param {Clip} clip @param {string[] | null} objects None is "nothing"; null takes the label away. */
export function label(clip, objects, frame = clip.frame) {
  const about = whose(clip, frame);
  if (objects && about.until === frame) {
    const name = personName(activePerson(clip));
    return toast(
      `${name} has left. Press P for the next person. If both are one, merge them with Edit.`,
      "error",
    );
  }
  const ends = (objects ?? []).map((id) => clip.tracks.get(id)?.spans.at(-1)?.[1] ?? 0);
  const gone = Math.max(...ends);
  return edit(clip, "label", { ...about, objects, frame, gone: gone > frame ? gone : null });
}

/** Adds an object to the attended ones, or takes it from them. @param {Clip} clip @param {string} id @param {number} frame */
export function toggleObject(clip, id, frame) {
  const now = spanAt(activePerson(clip).labels, frame)?.[2] ?? [];
  return label(clip, now.includes(id) ? now.filter((other) => other !== id) : [...now, id], frame);
}

/** @param {Clip} clip @param {string} digit */
export function labelByDigit(clip, digit) {
  const found = clip.boxes.objects.find(([id]) => digits(clip).get(id) === digit);
  return found ? label(clip, [found[0]]) : toast(`No object in this frame has the key ${digit}.`);
}

/** From left to right. @param {Clip} clip @param {number} direction */
export function labelNeighbour(clip, direction) {
  const ids = clip.boxes.objects.toSorted((a, b) => a[1] + a[3] - b[1] - b[3]).map(([id]) => id);
  const { labels, guesses } = activePerson(clip);
  const now = (spanAt(labels, clip.frame) ?? spanAt(guesses, clip.frame))?.[2][0] ?? "";
  const next = ids.at((ids.indexOf(now) + direction) % ids.length);
  return next && label(clip, [next]);
}

/** @param {Clip} clip */
export async function acceptGuesses(clip) {
  const { revision } = clip.state;
  if (!(await edit(clip, "accept", { person: activePerson(clip).name }))) return;
  const done = clip.isVideo
    ? "The guesses up to here are now labels."
    : "The guess is now a label.";
  toast(revision === clip.state.revision ? "There is no guess left to confirm up to here." : done);
}

/** Of any person. @param {Clip} clip @param {number} direction */
export function goToDoubt(clip, direction) {
  const [next] = clip.state.people
    .flatMap((person) => doubts(clip, person).map((doubt) => ({ person, ...doubt })))
    .filter(({ frame }) => direction * (frame - clip.frame) > 0)
    .sort((a, b) => direction * (a.frame - b.frame));
  if (!next) return toast(`Nothing is doubtful ${direction > 0 ? "after" : "before"} this frame.`);
  selectPerson(clip, next.person);
  toast(next.why);
  return seek(next.frame);
}

/** @param {Clip} clip @param {string} [except] @returns {[string, string][]} */
function objectOptions(clip, except) {
  return clip.state.objects.flatMap(({ id }) =>
    id === except ? [] : [[id, objectName(clip, id)]],
  );
}

/** @param {Clip} clip @param {Box} box @param {number} frame */
export async function nameDrawnBox(clip, box, frame) {
  const name = nameInput("", "such as kettle");
  const known = choice([["", "A new object"], ...objectOptions(clip)]);
  known.onchange = () => {
    name.disabled = Boolean(known.value);
  };
  const attended = el("input", { type: "checkbox", checked: true });
  const says = `${personName(activePerson(clip))} attends to it${clip.isVideo ? " from here on" : ""}`;
  const content = [
    field("Name", name),
    clip.state.objects.length > 0 && field("This box is", known),
    el("label", { className: "check" }, attended, says),
  ];
  if (!(await dialog("What is in this box?", content, [clip.isVideo ? "Follow it" : "Add it"])))
    return;

  if (clip.isVideo) toast("Following the box through the video…", "busy");
  const what = known.value ? { object: known.value } : { name: name.value };
  const values = { ...whose(clip, frame), ...what, box, frame, attended: attended.checked };
  if (await edit(clip, "draw", values)) toast("");
}

/** @param {Clip} clip @param {string} id */
export async function editObject(clip, id) {
  pause();
  const name = nameInput(clip.tracks.get(id)?.label || "object", "");
  const same = choice([["", "No other object"], ...objectOptions(clip, id)]);
  same.onchange = () => {
    name.disabled = Boolean(same.value);
  };
  const content = [field("Name", name), field("Merge into", same)];
  const answer = await dialog(objectName(clip, id), content, ["Save", "Remove"]);
  if (answer === "Remove") edit(clip, "remove", { object: id });
  else if (answer && same.value) edit(clip, "merge", { object: id, into: same.value });
  else if (answer) edit(clip, "rename", { object: id, name: name.value });
}

/** @param {Clip} clip @param {Person} person */
export async function editPerson(clip, person) {
  pause();
  const others = clip.state.people.filter((other) => other.name !== person.name);
  const same = choice(others.map((other) => [other.name, personName(other)]));
  const why =
    "Someone who leaves the picture, or shows only their hands, may have been counted twice.";
  const content = [el("p", {}, why), field("Merge into", same)];
  const answer = await dialog(personName(person), content, ["Merge", "Remove"]);
  const into = answer === "Merge" ? same.value : null;
  if (answer) edit(clip, "person", { person: person.name, into });
}

/** @param {Clip} clip @param {number} [index] Without it, a new one starts here. */
export async function editStep(clip, index) {
  pause();
  const isNew = index === undefined;
  const name = nameInput(isNew ? "" : clip.state.steps[index].text, "such as boil the water");
  const { steps } = clip.state;
  const title = isNew ? "A sub-task starts here" : "Sub-task";
  const answer = await dialog(title, [field("Name", name)], isNew ? ["Add"] : ["Save", "Remove"]);
  if (!answer) return;
  if (!isNew && JSON.stringify(steps) !== JSON.stringify(clip.state.steps)) {
    return toast("The sub-tasks were changed in another tab. Look, and repeat that.", "error");
  }
  edit(clip, "step", answer === "Remove" ? { index, remove: true } : { index, text: name.value });
}
