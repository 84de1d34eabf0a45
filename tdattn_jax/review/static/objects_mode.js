// The page for attended objects: its boxes, lanes, panel and keys.

import { app, edit } from "./app.js";
import { spanAt } from "./clip.js";
import { button, byId, clock, drag, el } from "./dom.js";
import { doubts, unseenParts } from "./doubts.js";
import * as labelling from "./labelling.js";
import { choiceName, digits, objectHue, objectName, personName } from "./naming.js";
import { clipField, list, row } from "./panel.js";
import { pause, seek } from "./player.js";
import { around, boxElement, pointOf, smallestAt } from "./stage.js";

/** @import {Bar, Box, Command, Episode, Lane, Mode, Person, Point} from "./types.js" */
/** @import {Clip} from "./clip.js" */

/** @type {{point: Point | null, listed: string | null, drawn: Box | null}} */
const pointer = { point: null, listed: null, drawn: null };

/** @param {Clip} clip @param {Point | null} point */
function objectAt(clip, point) {
  return point ? smallestAt(clip.boxes.objects, ([, ...box]) => box, point)?.[0] : undefined;
}

/** @param {Clip} clip @param {Episode} guess */
function guessName(clip, [, , objects, score]) {
  return choiceName(clip, objects) + (score === null ? "" : ` · ${Math.round(100 * score)}%`);
}

/** @param {Clip} clip */
function draw(clip) {
  const person = labelling.activePerson(clip);
  const [label, guess] = [person.labels, person.guesses].map((own) => spanAt(own, clip.frame));
  const hovered = pointer.listed ?? objectAt(clip, pointer.point);
  const several = clip.state.people.length > 1;

  const people = clip.boxes.people.map(([name, ...box]) => {
    const kind = several && name === person.name ? "person active" : "person";
    return boxElement(clip, box, kind, null, personName({ name }));
  });
  const objects = clip.boxes.objects.map(([id, ...box]) => {
    const [name, digit] = [objectName(clip, id), digits(clip).get(id)];
    let [kind, tag] = ["candidate", /** @type {Node | string | undefined} */ (digit)];
    if (label?.[2].includes(id)) [kind, tag] = ["confirmed", `✓ ${name}`];
    else if (guess?.[2].includes(id)) [kind, tag] = ["guessed", `guess: ${guessName(clip, guess)}`];
    else if (id === hovered) tag = name;
    const element = boxElement(clip, box, kind, objectHue(id), tag);
    element.classList.toggle("hovered", id === hovered);
    element.dataset.object = id;
    return element;
  });
  const drawn = pointer.drawn ? [boxElement(clip, pointer.drawn, "drawn", null)] : [];
  byId("boxes").replaceChildren(...people, ...objects, ...drawn, verdict(clip, person, label));

  const inSight = new Set(clip.boxes.objects.map(([id]) => id));
  for (const item of byId("panel").querySelectorAll("[data-object]")) {
    const id = item.getAttribute("data-object") ?? "";
    item.classList.toggle("absent", !inSight.has(id));
    item.classList.toggle("selected", Boolean(label?.[2].includes(id)));
  }
}

/** This frame's label, in words. @param {Clip} clip @param {Person} person @param {Episode} [label] */
function verdict(clip, person, label) {
  const objects = label?.[2] ?? [];
  const hasBox = clip.boxes.objects.some(([id]) => !objects.length || objects.includes(id));
  let text = label ? `✓ ${choiceName(clip, objects)}` : "not labelled";
  if (label && !hasBox)
    text = `not labelled, as ${objects.length ? choiceName(clip, objects) : "nothing"} has ${objects.length ? "no" : "a"} box here`;
  const className = label && hasBox ? "confirmed" : "";
  return el("div", { id: "verdict", className }, `${personName(person)}: ${text}`);
}

/** A click labels, a drag draws, and the right button edits. @param {Clip} clip @param {PointerEvent} pressed */
function press(clip, pressed) {
  const [start, { frame }] = [pointOf(clip, pressed), clip];
  const id = objectAt(clip, start);
  const stretch = (/** @type {PointerEvent} */ event) => {
    pause();
    pointer.drawn = around([start, pointOf(clip, event)]);
    draw(clip);
  };
  drag(pressed, pressed.button ? () => {} : stretch, async () => {
    if (pointer.drawn) {
      await labelling.nameDrawnBox(clip, pointer.drawn, clip.frame);
      pointer.drawn = null;
      if (clip === app.clip) draw(clip);
    } else if (id && pressed.button) labelling.editObject(clip, id);
    else if (id && pressed.shiftKey) labelling.toggleObject(clip, id, frame);
    else if (id) labelling.label(clip, [id], frame);
  });
}

/** @param {Clip} clip @param {MouseEvent | null} event */
function hover(clip, event) {
  const before = objectAt(clip, pointer.point);
  pointer.point = event && pointOf(clip, event);
  if (before !== objectAt(clip, pointer.point)) draw(clip);
}

/** @param {Clip} clip @param {Person} person @returns {Lane} */
function personLane(clip, person) {
  const select = () => labelling.selectPerson(clip, person);
  const several = clip.state.people.length > 1;
  /** @type {(start: number, end: number, kind: string, text?: string, id?: string) => Bar} */
  const bar = (start, end, kind, text = "", id) => ({ start, end, kind, text, hue: objectHue(id) });

  const labels = person.labels.map(([start, end, objects]) => ({
    ...bar(start, end, "confirmed", choiceName(clip, objects), objects[0]),
    moveEdge: (/** @type {0 | 1} */ side, /** @type {number} */ to) =>
      edit(clip, "edge", { person: person.name, edge: side ? end : start, to }),
  }));
  const bars = [
    ...person.guesses.map((g) => bar(g[0], g[1], "guessed", guessName(clip, g), g[2][0])),
    ...labels,
    ...unseenParts(clip, person).map(([start, end]) => bar(start, end, "unseen")),
    ...doubts(clip, person).map(({ frame, why }) => bar(frame, frame + 1, "doubt", why)),
  ];
  const name = personName(person);
  const change = () => labelling.editPerson(clip, person);
  const head = [
    button({ className: "name", title: name }, select, name),
    ...(several ? [button({ className: "more", ariaLabel: `Edit ${name}` }, change, "Edit")] : []),
    el("div", { className: "legend" }, el("span", {}, "labels"), el("span", {}, "guesses")),
  ];
  const isActive = several && person === labelling.activePerson(clip);
  return { head, bars, select, kind: isActive ? "person active" : "person" };
}

/** @param {Clip} clip @returns {Lane[]} */
function lanes(clip) {
  const bars = clip.state.steps.map((step, index) => ({
    ...step,
    kind: "step",
    hue: null,
    moveEdge: (/** @type {0 | 1} */ side, /** @type {number} */ to) =>
      edit(clip, "step", { index, span: side ? [step.start, to] : [to, step.end] }),
  }));
  const steps = { head: [el("span", {}, "Sub-tasks")], bars, kind: "steps" };
  return [...clip.state.people.map((p) => personLane(clip, p)), ...(bars.length ? [steps] : [])];
}

/** @param {Clip} clip */
function panel(clip) {
  const objects = clip.state.objects.map(({ id, spans }) => {
    const digit = digits(clip).get(id);
    const isInSight = () => clip.boxes.objects.some(([other]) => other === id);
    const item = row(
      { name: objectName(clip, id), hue: objectHue(id), note: digit && el("kbd", {}, digit) },
      () => (isInSight() ? labelling.label(clip, [id]) : seek(spans[0][0])),
      () => labelling.editObject(clip, id),
    );
    item.dataset.object = id;
    item.onpointerenter = item.onpointerleave = (event) => {
      pointer.listed = event.type === "pointerenter" ? id : null;
      draw(clip);
    };
    return item;
  });
  const steps = clip.state.steps.map(({ start, text }, index) =>
    row(
      { name: text, hue: null, note: el("small", {}, clock(clip.time(start), 1)) },
      () => seek(start),
      () => labelling.editStep(clip, index),
    ),
  );
  const addStep = button({ className: "more" }, () => labelling.editStep(clip), "Add here");
  pointer.listed = null;
  return [
    clipField(clip, "text", "Task", "such as make coffee"),
    clipField(clip, "subject", "Subject", "who is filmed"),
    list("Objects", objects, "Drag on the picture to add one."),
    ...(clip.isVideo || steps.length ? [list("Sub-tasks", steps, "", addStep)] : []),
  ];
}

/** @param {(clip: Clip, key: string) => unknown} action @returns {Command["run"]} */
const onClip = (action) => (key) => app.clip && action(app.clip, key);

/** @type {Command[]} */
const commands = [
  {
    keys: [..."123456789"],
    shown: "Click or 1–9",
    label: "This one",
    place: "shortcuts",
    help: "From here on, this object, until the next change. Shift-click adds a second one.",
    run: onClip((clip, key) => key && labelling.labelByDigit(clip, key)),
  },
  {
    keys: ["ArrowUp", "ArrowDown"],
    shown: "↑ ↓",
    help: "From here on, the next object to the left or to the right",
    run: onClip((clip, key) => labelling.labelNeighbour(clip, key === "ArrowUp" ? -1 : 1)),
  },
  {
    keys: ["n", "0"],
    shown: "N",
    label: "Nothing",
    place: "shortcuts",
    help: "From here on, nothing is attended",
    run: onClip((clip) => labelling.label(clip, [])),
  },
  {
    keys: ["u", "Delete", "Backspace"],
    shown: "U",
    label: "Unlabel",
    place: "shortcuts",
    help: "From here on, no label",
    run: onClip((clip) => labelling.label(clip, null)),
  },
  {
    keys: ["Enter"],
    shown: "Enter",
    label: "Confirm guesses so far",
    place: "shortcuts",
    help: "The guesses up to this frame are right, wherever you gave no label",
    run: onClip(labelling.acceptGuesses),
  },
  {
    keys: ["d", "Shift+d"],
    shown: "D",
    label: "Next doubt",
    place: "shortcuts",
    videoOnly: true,
    help: "Go to the next doubtful moment; with Shift, to the one before",
    run: onClip((clip, key) => labelling.goToDoubt(clip, key === "Shift+d" ? -1 : 1)),
  },
  {
    keys: ["p"],
    shown: "P",
    label: "Next person",
    place: "shortcuts",
    help: "Label the next person",
    enabled: () => (app.clip?.state.people.length ?? 0) > 1,
    run: onClip(labelling.nextPerson),
  },
  {
    keys: ["s"],
    shown: "S",
    label: "Sub-task",
    place: "shortcuts",
    videoOnly: true,
    help: "A sub-task starts here",
    run: onClip((clip) => labelling.editStep(clip)),
  },
];

/** @type {Mode} */
export const objectsMode = {
  commands,
  panel,
  panelShows: ({ state }) => [state.boxesRevision, state.text, state.subject, state.steps],
  lanes,
  draw,
  press,
  hover,
};
