// What the page says about saving, about failures, and at the end.

import { post } from "./api.js";
import { announce, app, report } from "./app.js";
import { dialog } from "./dialog.js";
import { button, byId, el } from "./dom.js";
import { pause } from "./player.js";

/** In place of the picture. @param {string} title @param {(Node | string)[]} paragraphs */
export function showMessage(title, ...paragraphs) {
  const lines = paragraphs.map((each) => (each instanceof Node ? each : el("p", {}, each)));
  byId("message").replaceChildren(el("h2", {}, title), ...lines);
  byId("message").hidden = false;
  byId("picture").hidden = true;
}

/** @param {string} text */
export function commandLine(text) {
  const copy = button(
    {},
    async () => {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    },
    "Copy",
  );
  return el("div", { className: "command" }, el("code", {}, text), copy);
}

/** @returns {(Node | string)[]} */
function problem() {
  const { status } = app;
  if (app.isUnreachable) {
    return [
      "The server has stopped. Every change that it took is safe. " +
        "Run tdattn review again, and open the address that it prints.",
    ];
  }
  if (status?.conflict) {
    const resolve = (/** @type {boolean} */ keep) => () =>
      post("resolve", { keep }).then(() => announce("edited"), report);
    return [
      `${status.conflict} It was not overwritten, so your latest changes are not in it.`,
      button({}, resolve(true), "Apply mine to the new table"),
      button({}, resolve(false), "Discard mine"),
    ];
  }
  if (!status?.writeError) return [];
  return [
    `A table cannot be written: ${status.writeError}. Your changes are kept, and it is tried ` +
      "again. If a spreadsheet has the table open, close it there.",
  ];
}

export function drawStatus() {
  const [content, banner] = [problem(), byId("banner")];
  if (banner.firstChild?.textContent !== content[0]) banner.replaceChildren(...content);
  banner.hidden = !content.length;

  let [className, textContent] = ["saved", "All changes saved"];
  if (app.isUnreachable) [className, textContent] = ["failed", "Disconnected"];
  else if (content.length) [className, textContent] = ["failed", "Not in the tables yet"];
  else if (app.waiting || !app.status?.saved) [className, textContent] = ["busy", "Saving…"];
  Object.assign(byId("saving"), { className, textContent });
}

/** It waits until the tables hold every change. @param {boolean} forGaze */
export async function finish(forGaze) {
  pause();
  while ((app.waiting || !app.status?.saved) && !problem().length) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  const { folder } = app;
  if (!folder) return;
  const say = (/** @type {string} */ text) => el("p", {}, text);
  if (problem().length) {
    return dialog("Not finished yet", [say("First settle the problem at the top of the page.")]);
  }
  if (forGaze) {
    const what = "Your areas are in areas.csv. This command measures the gaze in each of them:";
    return dialog("Analyse the study", [say(what), commandLine(folder.analyze)], [], "wide");
  }

  const labelled = folder.clips.filter(({ progress }) => progress > 0).length;
  if (!labelled) {
    const how = "Click the attended object, or press Enter to confirm the model's guesses.";
    return dialog("Nothing is labelled yet", [say(`Training uses only what you confirm. ${how}`)]);
  }
  const count = `${labelled} of ${folder.clips.length} clips ${labelled > 1 ? "have" : "has"} labels`;
  const content = [
    say(`${count}, and all are saved. This command adapts the built-in model to them:`),
    commandLine(folder.train),
    say(
      "Run it in the folder where you started tdattn review, which Ctrl-C ends. Guesses that you " +
        "did not confirm are not used. Of two or more clips, some are held out to test the model.",
    ),
  ];
  return dialog("Train on your labels", content, [], "wide");
}
