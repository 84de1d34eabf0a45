// The page for eye tracking: the stimulus with its gaze, and the areas of interest on it.

import { announce, app, edit } from "./app.js";
import { choice, dialog, field, nameInput } from "./dialog.js";
import { byId, drag, el, hueOf, svg, tinted, toast } from "./dom.js";
import { clipField, list, row } from "./panel.js";
import { pause, seek } from "./player.js";
import { around, boxElement, pixelSize, pointOf, smallestAt } from "./stage.js";

/** @import {Area, Command, Fixation, Lane, Mode, Point} from "./types.js" */
/** @import {Clip} from "./clip.js" */

/** How near a click must be to a corner, in the screen's pixels. */
const GRIP = 9;
/** In a video, a fixation stays for at least this long. */
const SHORTEST_MS = 200;

/**
 * @typedef {object} Drawing
 * @property {number | null} selected An area's place in the list.
 * @property {{corners: Point[], isBox: boolean} | null} shape What is being drawn or moved.
 * @property {Point[] | null} polygon The corners that have been clicked so far.
 */
/** @type {WeakMap<Clip, Drawing>} */
const drawings = new WeakMap();
const shown = { trial: "", gaze: true };

/** @param {Clip} clip */
function drawingOn(clip) {
  const drawing = drawings.get(clip) ?? { selected: null, shape: null, polygon: null };
  drawings.set(clip, drawing);
  return drawing;
}

/** @param {Pick<Area, "box" | "points">} area @returns {Point[]} */
function cornersOf({ box, points }) {
  if (!box) return points ?? [];
  const [x1, y1, x2, y2] = box;
  return [
    [x1, y1],
    [x2, y1],
    [x2, y2],
    [x1, y2],
  ];
}

/** Rows of one name are one area, and share a colour. @param {Clip} clip @param {Area} area */
function areaHue(clip, area) {
  return hueOf(1 + clip.state.areas.findIndex((other) => other.name === area.name));
}

/** @param {Clip} clip @param {Area} area */
function isActive(clip, { times: [start, end] }) {
  const now = Math.round(1000 * clip.time(clip.frame));
  return !clip.isVideo || ((start ?? 0) <= now && now < (end ?? Infinity));
}

/** @param {Clip} clip */
function gazeShapes(clip) {
  const [now, unit] = [1000 * clip.time(clip.frame), pixelSize(clip)];
  const alone = clip.media.trials.filter(({ name }) => name === shown.trial);
  const isNow = (/** @type {Fixation} */ [, , start, duration]) =>
    !clip.isVideo || (start <= now && now < start + Math.max(duration, SHORTEST_MS));
  return (alone.length ? alone : clip.media.trials).flatMap((trial) => {
    const fixations = trial.fixations.filter(isNow);
    const path = svg("polyline", {
      class: "scanpath",
      points: fixations.map(([x, y]) => `${x},${y}`).join(" "),
    });
    const dots = fixations.map(([cx, cy, , duration]) => {
      const r =
        unit *
        (alone.length || clip.isVideo ? 1.6 : 0.8) *
        (2 + Math.sqrt(Math.min(duration, 1500)) / 5);
      return svg("circle", {
        class: alone.length || clip.isVideo ? "gaze few" : "gaze",
        cx,
        cy,
        r,
      });
    });
    return alone.length ? [path, ...dots] : dots;
  });
}

const gazeLayer = { element: svg("g", {}), shows: "" };

/** @param {Clip} clip */
function draw(clip) {
  const { selected, shape, polygon } = drawingOn(clip);
  const shows = JSON.stringify([clip.name, clip.generation, clip.frame, shown, pixelSize(clip)]);
  if (gazeLayer.shows !== shows) {
    gazeLayer.shows = shows;
    gazeLayer.element.replaceChildren();
    for (const mark of shown.gaze ? gazeShapes(clip) : []) gazeLayer.element.append(mark);
  }

  /** @type {SVGElement[]} */
  const shapes = [];
  /** @type {(corners: Point[], kind: string, hue: number | null, grips: boolean) => void} */
  const outline = (corners, kind, hue, grips) => {
    shapes.push(tinted(svg("polygon", { class: kind, points: corners.join(" ") }), hue));
    const r = 4.5 * pixelSize(clip);
    for (const [cx, cy] of grips ? corners : [])
      shapes.push(svg("circle", { class: "grip", cx, cy, r }));
  };
  const tags = clip.state.areas.flatMap((area, index) => {
    const corners = index === selected && shape ? shape.corners : cornersOf(area);
    if (!corners.length || !isActive(clip, area)) return [];
    outline(corners, "area", areaHue(clip, area), index === selected);
    return boxElement(clip, around(corners), "named", areaHue(clip, area), area.name);
  });
  if (shape && selected === null) outline(shape.corners, "area drawn", null, false);
  if (polygon) outline(polygon, "area drawn", null, true);
  byId("shapes").replaceChildren(gazeLayer.element, ...shapes);
  byId("boxes").replaceChildren(...tags);
}

/** @param {Clip} clip @param {number | null} index */
function select(clip, index) {
  drawingOn(clip).selected = index;
  announce("state");
}

/** @param {{corners: Point[], isBox: boolean}} shape */
function shapeValues({ corners, isBox }) {
  return isBox ? { box: around(corners) } : { points: corners };
}

/** @param {Clip} clip @param {number | null} index Null for a new area. @param {object} shape */
async function editArea(clip, index, shape = {}) {
  pause();
  const area = index === null ? null : clip.state.areas[index];
  const name = nameInput(area?.name ?? "", "such as legend");
  const [start, end] = ["the start", "the end"].map((placeholder, side) => {
    const value = String(area?.times[side] ?? "");
    return el("input", { type: "number", min: "0", step: "any", placeholder, value });
  });
  const times = el(
    "div",
    { className: "pair" },
    field("From (ms)", start),
    field("Until (ms)", end),
  );
  const choices = area ? ["Save", "Remove"] : ["Add"];
  const answer = await dialog(
    area?.name ?? "Name this area",
    [field("Name", name), times],
    choices,
  );
  if (!answer) return;
  if (index !== null && JSON.stringify(area) !== JSON.stringify(clip.state.areas[index])) {
    return toast("The areas were changed in another tab. Look, and repeat that.", "error");
  }
  drawingOn(clip).selected = null;
  const values = {
    name: name.value,
    times_ms: [start, end].map((i) => (i.value ? Number(i.value) : null)),
  };
  await edit(
    clip,
    "area",
    answer === "Remove" ? { index, remove: true } : { index, ...values, ...shape },
  );
}

/** @param {Clip} clip */
async function closePolygon(clip) {
  const drawing = drawingOn(clip);
  if (!drawing.polygon || drawing.polygon.length < 3) return;
  toast("");
  await editArea(clip, null, { points: drawing.polygon });
  drawing.polygon = null;
  announce("state");
}

/**
 * What a drag from `start` does to the selected area; null if it does not hold that area.
 * @param {Clip} clip @param {Area | undefined} area @param {Point} start
 * @returns {((to: Point) => Point[]) | null}
 */
function reshaping(clip, area, start) {
  if (!area || !isActive(clip, area)) return null;
  const corners = cornersOf(area);
  const held = corners.findIndex((corner) => isNear(clip, corner, start));
  if (held >= 0 && area.box) return (to) => boxFrom(corners[(held + 2) % 4], to);
  if (held >= 0) return (to) => corners.with(held, to);
  if (!smallestAt([corners], around, start)) return null;
  return (to) => corners.map(([x, y]) => [x + to[0] - start[0], y + to[1] - start[1]]);
}

/** @param {Point} corner @param {Point} opposite */
function boxFrom(corner, opposite) {
  return cornersOf({ box: around([corner, opposite]), points: null });
}

/** @param {Clip} clip @param {Point} a @param {Point} b */
function isNear(clip, a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]) < GRIP * pixelSize(clip);
}

/** @param {Clip} clip @param {PointerEvent} pressed */
function press(clip, pressed) {
  const [drawing, start] = [drawingOn(clip), pointOf(clip, pressed)];
  const { polygon } = drawing;
  if (polygon) {
    const closes = polygon.some((corner) => isNear(clip, corner, start));
    if (!closes) polygon.push(start);
    draw(clip);
    return drag(
      pressed,
      () => {},
      () => closes && closePolygon(clip),
    );
  }

  const area = clip.state.areas[drawing.selected ?? -1];
  const reshape = reshaping(clip, area, start);
  const follow = (/** @type {PointerEvent} */ event) => {
    pause();
    const to = pointOf(clip, event);
    if (!reshape) drawing.selected = null;
    drawing.shape = { corners: reshape?.(to) ?? boxFrom(start, to), isBox: !reshape || !!area.box };
    draw(clip);
  };
  drag(pressed, follow, async () => {
    if (!drawing.shape) {
      const active = clip.state.areas.filter((each) => isActive(clip, each));
      const hit = smallestAt(active, (each) => around(cornersOf(each)), start);
      return select(clip, hit ? clip.state.areas.indexOf(hit) : null);
    }
    const values = shapeValues(drawing.shape);
    await (reshape
      ? edit(clip, "area", { index: drawing.selected, ...values })
      : editArea(clip, null, values));
    drawing.shape = null;
    announce("state");
  });
}

/** The first frame that appears at or after a time. @param {Clip} clip @param {number} ms */
function frameFrom(clip, ms) {
  return ms > 0 ? clip.frameAt((ms - 0.51) / 1000) + 1 : 0;
}

/** @param {Clip} clip @returns {Lane[]} */
function lanes(clip) {
  const { areas } = clip.state;
  return [...new Set(areas.map(({ name }) => name))].map((name) => {
    const bars = areas.flatMap((area, index) => {
      const moveEdge = (/** @type {0 | 1} */ side, /** @type {number} */ to) =>
        edit(clip, "area", {
          index,
          times_ms: area.times.with(side, Math.round(1000 * clip.time(to))),
        });
      const [start, end] = [area.times[0] ?? 0, area.times[1] ?? Infinity].map((ms) =>
        frameFrom(clip, ms),
      );
      return area.name === name
        ? { start, end, text: name, kind: "confirmed", hue: areaHue(clip, area), moveEdge }
        : [];
    });
    return { head: [el("span", { title: name }, name)], bars, kind: "steps" };
  });
}

/** @param {Clip} clip */
function panel(clip) {
  const { trials } = clip.media;
  const everyone = trials.length ? `All ${trials.length} trials` : "There are no fixations";
  const trial = choice([
    ["", everyone],
    ...trials.map(({ name }) => /** @type {[string, string]} */ ([name, name])),
  ]);
  trial.value = trials.some(({ name }) => name === shown.trial) ? shown.trial : "";
  trial.onchange = () => {
    shown.trial = trial.value;
    trial.blur();
    draw(clip);
  };
  const areas = clip.state.areas.map((area, index) => {
    const choose = () => {
      if (!isActive(clip, area)) seek(frameFrom(clip, area.times[0] ?? 0));
      select(clip, index);
    };
    const item = row({ name: area.name, hue: areaHue(clip, area) }, choose, () =>
      editArea(clip, index),
    );
    item.classList.toggle("selected", index === drawingOn(clip).selected);
    return item;
  });
  return [
    clipField(clip, "text", "Task", "the task or the question"),
    field("Gaze of", trial),
    list("Areas", areas, "Drag on the picture to draw a box. Click an area to move or reshape it."),
  ];
}

/** @param {(clip: Clip, drawing: Drawing) => unknown} action @returns {Command["run"]} */
const onDrawing = (action) => async () => {
  if (app.clip) await action(app.clip, drawingOn(app.clip));
  announce("state");
};

/** @type {Command[]} */
const commands = [
  {
    keys: [],
    shown: "Drag",
    label: "Box",
    place: "shortcuts",
    help: "Draw an area as a box",
    run: () => toast("Drag on the picture, from one corner to the opposite one."),
  },
  {
    keys: ["p"],
    shown: "P",
    label: "Polygon",
    place: "shortcuts",
    help: "Draw an area by clicking its corners",
    run: onDrawing((_, drawing) => {
      Object.assign(drawing, { polygon: [], selected: null });
      toast("Click each corner, then press Enter. Esc cancels.", "busy");
    }),
  },
  { keys: ["Enter"], shown: "Enter", help: "Close the polygon", run: onDrawing(closePolygon) },
  {
    keys: ["Escape"],
    shown: "Esc",
    help: "Stop drawing",
    run: onDrawing((_, drawing) => {
      Object.assign(drawing, { polygon: null, selected: null });
      toast("");
    }),
  },
  {
    keys: ["Delete", "Backspace"],
    shown: "Del",
    label: "Remove area",
    place: "shortcuts",
    help: "Remove the selected area",
    enabled: () => Boolean(app.clip && drawingOn(app.clip).selected !== null),
    run: onDrawing((clip, drawing) => {
      const index = drawing.selected;
      drawing.selected = null;
      return edit(clip, "area", { index, remove: true });
    }),
  },
  {
    keys: ["g"],
    shown: "G",
    label: "Show or hide gaze",
    place: "shortcuts",
    help: "Show or hide the gaze",
    run: onDrawing(() => Object.assign(shown, { gaze: !shown.gaze })),
  },
];

/** @type {Mode} */
export const gazeMode = {
  commands,
  panel,
  panelShows: (clip) => [clip.state.text, clip.state.areas, drawingOn(clip).selected],
  lanes,
  draw,
  press,
  hover: () => {},
};
