// Making elements. Text only ever becomes a text node, so no user's text is read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Partial<HTMLElementTagNameMap[T]>} properties
 * @param {(Node | string | false | null | undefined)[]} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
export function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Partial<HTMLButtonElement>} properties
 * @param {() => unknown} onclick
 * @param {(Node | string | false | undefined)[]} children
 */
export function button(properties, onclick, ...children) {
  const element = el("button", { type: "button", ...properties, onclick }, ...children);
  if (properties.ariaLabel) element.title ||= properties.ariaLabel;
  element.onmousedown = (event) => {
    // It takes no focus, so Space and Enter stay shortcuts. A field that is being edited is saved.
    event.preventDefault();
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  };
  return element;
}

/** @template {HTMLElement | SVGElement} T @param {T} element @param {number | null} hue */
export function tinted(element, hue) {
  if (hue !== null) element.style.setProperty("--tint", `hsl(${hue} 85% 66%)`);
  return element;
}

/** Neighbouring numbers get hues that are far apart. @param {number} number */
export function hueOf(number) {
  return Math.round((number * 137.5 + 55) % 360);
}

/** @param {number} share */
export function percent(share) {
  return `${100 * share}%`;
}

/** @param {number} seconds @param {number} decimals */
export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

let toastTimer = 0;

/** @param {string} text @param {"note" | "error" | "busy"} kind A busy one stays until the next. */
export function toast(text, kind = "note") {
  const element = Object.assign(byId("toast"), { textContent: text, className: kind });
  element.hidden = !text;
  clearTimeout(toastTimer);
  if (text && kind !== "busy") toastTimer = setTimeout(toast, kind === "error" ? 9000 : 3000, "");
}

/**
 * Follows the pointer until it is let go. `end` learns whether it really moved.
 * @param {PointerEvent} start
 * @param {(event: PointerEvent) => void} move
 * @param {(event: PointerEvent, moved: boolean) => void} end
 */
export function drag(start, move, end = () => {}) {
  const done = new AbortController();
  const options = { signal: done.signal };
  let moved = false;
  const follow = (/** @type {PointerEvent} */ event) => {
    moved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > 5;
    if (moved) move(event);
  };
  const finish = (/** @type {PointerEvent} */ event) => {
    done.abort();
    end(event, moved);
  };
  addEventListener("pointermove", follow, options);
  addEventListener("pointerup", finish, options);
  addEventListener("pointercancel", () => done.abort(), options);
}
