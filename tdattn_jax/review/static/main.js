// Starts the page, keeps it in step with the server, and draws its frame.

import { get, Unreachable } from "./api.js";
import { announce, app, on, report, showState } from "./app.js";
import { Clip } from "./clip.js";
import { buttonsFor, clipAddress, onKey, wantedClip } from "./commands.js";
import { button, byId, clock, el, percent, toast } from "./dom.js";
import { gazeMode } from "./gaze_mode.js";
import { commandLine, drawStatus, finish, showMessage } from "./notices.js";
import { objectsMode } from "./objects_mode.js";
import { cycleSpeed, pause, player, seek, togglePlaying } from "./player.js";
import { fitPicture } from "./stage.js";
import { drawTimeline, movePlayhead, resetWindow } from "./timeline.js";

/** @import {Folder, Status} from "./types.js" */

const POLL_MS = { saving: 150, idle: 1000 };

const position = /** @type {HTMLInputElement} */ (byId("position"));
const playButton = button({ id: "play", ariaLabel: "Play" }, togglePlaying);
const speedButton = button({ id: "speed", title: "Speed" }, cycleSpeed);
byId("playback").append(playButton, speedButton);

let opening = 0;

async function openClip() {
  const { folder, status, clip: before } = app;
  if (!folder?.clips.length || !status) return;
  const { name } = folder.clips.find((each) => each.name === wantedClip()) ?? folder.clips[0];
  const own = ++opening;
  pause();
  if (before?.name !== name) toast("");
  app.clip = null;
  document.title = `${name} · tdattn review`;
  byId("title").replaceChildren(el("span", {}, `${folder.name} / `), name);
  drawClips(name);
  byId("clips").querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  try {
    const clip = await Clip.open(name, status.generation);
    await clip.picture(0);
    if (own !== opening) return;
    app.clip = clip;
    resetWindow(clip);
    await seek(before?.name === name ? before.frame : 0);
    if (own !== opening) return;
    document.body.className = clip.isVideo ? "video" : "photo";
    position.max = String(clip.length - 1);
    position.value = String(clip.frame);
    fitPicture(clip);
    byId("message").hidden = true;
    byId("picture").hidden = false;
    announce("state");
  } catch (error) {
    if (error instanceof Unreachable) return report(error);
    if (own !== opening) return;
    document.body.className = "failed";
    showMessage("This clip cannot be shown", /** @type {Error} */ (error).message);
  }
}

/** @param {string} [current] */
function drawClips(current = app.clip?.name ?? wantedClip() ?? undefined) {
  const clips = app.folder?.clips ?? [];
  byId("clips-title").replaceChildren("Clips", el("small", {}, String(clips.length)));
  const items = document.createDocumentFragment();
  for (const { name, progress } of clips) {
    const meter = el("div", { className: "meter" }, el("i"));
    meter.style.setProperty("--share", percent(progress));
    const share = el("small", {}, progress ? `${Math.max(1, Math.floor(100 * progress))}%` : "");
    const go = () => location.assign(clipAddress(name));
    const extras = app.mode === objectsMode ? [share, meter] : [];
    const className = name === current ? "selected" : "";
    items.append(button({ title: name, className }, go, el("span", {}, name), ...extras));
  }
  byId("clips").replaceChildren(items);
}

function drawFrame() {
  const { clip, mode } = app;
  if (!clip || !mode) return;
  mode.draw(clip);
  movePlayhead();
  byId("picture").dataset.frame = String(clip.frame);
  position.value = String(player.wanted);
  playButton.className = player.isPlaying ? "playing" : "";
  playButton.ariaLabel = playButton.title = player.isPlaying ? "Pause" : "Play";
  speedButton.textContent = `${player.speed}×`;
  const time = `${clock(clip.time(clip.frame), 2)} / ${clock(clip.media.duration, 2)}`;
  byId("time").replaceChildren(time, el("small", {}, `frame ${clip.frame}`));
}

/** @type {{clip: Clip | null, shows: string}} */
let panelDrawn = { clip: null, shows: "" };

function drawPanel() {
  const [{ clip, mode }, panel] = [app, byId("panel")];
  if (!clip || !mode) return;
  const shows = JSON.stringify(mode.panelShows(clip));
  const isTyping = panel.querySelector("textarea:focus");
  if (clip === panelDrawn.clip && (isTyping || shows === panelDrawn.shows)) return;
  panelDrawn = { clip, shows };
  const scrolled = [...panel.querySelectorAll(".rows")].map((rows) => rows.scrollTop);
  panel.replaceChildren(...mode.panel(clip));
  for (const [place, rows] of panel.querySelectorAll(".rows").entries()) {
    if (scrolled[place]) rows.scrollTop = scrolled[place];
  }
}

function drawButtons() {
  const other = app.mode === gazeMode ? objectsMode : gazeMode;
  const change = () => {
    app.mode = other;
    byId("shapes").replaceChildren();
    drawClips();
    announce("state");
  };
  const both = app.folder?.hasBoxes === app.folder?.hasGaze;
  byId("actions").replaceChildren(
    ...(both ? [button({}, change, other === gazeMode ? "Draw areas" : "Label objects")] : []),
    ...buttonsFor("actions"),
    button({ className: "primary" }, () => finish(app.mode === gazeMode), "Finish"),
  );
  byId("shortcuts").replaceChildren(...buttonsFor("shortcuts"));
}

/** @param {Status} status */
async function openFolder(status) {
  const wasOpen = Boolean(app.folder?.clips.length);
  /** @type {Folder | null} */
  const folder = status.unreadable ? null : await get("folder");
  Object.assign(app, { folder, status });
  if (folder?.clips.length) {
    app.mode ??= folder.hasGaze && !folder.hasBoxes ? gazeMode : objectsMode;
    if (wasOpen && byId("toast").hidden)
      toast("The tables were changed outside this page, and were read again.");
    return openClip();
  }
  pause();
  app.clip = null;
  document.body.className = "blank";
  if (!folder) {
    const next = "Correct the table. This page then opens by itself.";
    return showMessage("This folder cannot be opened", status.unreadable, next);
  }
  showMessage(
    "There is nothing to review yet",
    `The folder ${folder.name} has no clips.csv that lists a clip. To draft labels for a folder of videos or photos, run:`,
    commandLine(`tdattn import videos my-videos ${folder.path} --text "make coffee"`),
    "This page opens them when the draft is ready.",
  );
}

/** Takes up what other tabs and programs have changed, and how far saving is. */
async function poll() {
  const [before, { clip }, edits] = [app.status, app, editsMade];
  /** @type {Status} */
  const status = await get("status");
  app.isUnreachable = false;
  if (status.generation !== before?.generation) return openFolder(status);
  if (status.saves !== before.saves) {
    app.folder = await get("folder");
    drawClips();
  }
  if (status.revision !== before.revision && clip) {
    const state = await get("state", clip.name);
    if (state.revision !== clip.state.revision) await showState(clip, state);
  }
  app.status = { ...status, saved: status.saved && edits === editsMade };
}

let editsMade = 0;
let wake = () => {};

async function keepPolling() {
  for (;;) {
    await poll().catch(report);
    drawStatus();
    await new Promise((resolve) => {
      const timer = setTimeout(
        resolve,
        app.status?.saved === false ? POLL_MS.saving : POLL_MS.idle,
      );
      wake = () => {
        clearTimeout(timer);
        setTimeout(resolve, POLL_MS.saving);
      };
    });
  }
}

on("frame", drawFrame);
on("status", drawStatus);
on("edited", () => {
  editsMade += 1;
  drawButtons();
  wake();
});
on("state", () => {
  drawPanel();
  drawTimeline();
  drawButtons();
  drawFrame();
});

const picture = byId("picture");
picture.onpointerdown = (event) => app.clip && app.mode?.press(app.clip, event);
picture.onpointermove = (event) => app.clip && app.mode?.hover(app.clip, event);
picture.onpointerleave = () => app.clip && app.mode?.hover(app.clip, null);
picture.oncontextmenu = (event) => event.preventDefault();
position.oninput = () => seek(position.valueAsNumber);
addEventListener("keydown", onKey);
addEventListener("hashchange", openClip);
addEventListener("resize", drawFrame);
addEventListener("beforeunload", (event) => {
  if (document.activeElement instanceof HTMLTextAreaElement) document.activeElement.blur();
  if (app.waiting > 1) event.preventDefault();
});
keepPolling();
