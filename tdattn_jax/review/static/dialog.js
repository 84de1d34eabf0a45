// Modal dialogs.

import { el } from "./dom.js";

/**
 * Resolves to the text of the chosen button, or to "" if it is dismissed. Enter chooses the first.
 * @param {string} title
 * @param {(Node | string | false)[]} content
 * @param {string[]} choices
 * @param {string} kind
 * @returns {Promise<string>}
 */
export function dialog(title, content, choices = [], kind = "") {
  const buttons = choices.map((value, place) =>
    el("button", { value, className: place ? "other" : "primary", formNoValidate: !!place }, value),
  );
  const dismiss = el(
    "button",
    { value: "", formNoValidate: true, autofocus: !choices.length },
    choices.length ? "Cancel" : "Close",
  );
  const foot = el("div", { className: "buttons" }, ...buttons.slice(0, 1), dismiss);
  foot.append(...buttons.slice(1));
  const form = el("form", { method: "dialog" }, el("h2", {}, title), ...content, foot);
  const element = el("dialog", { className: kind, ariaLabel: title }, form);
  document.body.append(element);
  element.showModal();
  element.querySelector("input")?.select();
  return new Promise((resolve) => {
    element.onclose = () => {
      element.remove();
      resolve(element.returnValue);
    };
  });
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  control.ariaLabel = label;
  return el("label", { className: "field" }, el("span", {}, label), control);
}

/** @param {string} value @param {string} placeholder */
export function nameInput(value, placeholder) {
  return el("input", { value, placeholder, required: true, pattern: ".*\\S.*", maxLength: 2000 });
}

/** @param {[value: string, text: string][]} options */
export function choice(options) {
  return el("select", {}, ...options.map(([value, text]) => el("option", { value }, text)));
}
