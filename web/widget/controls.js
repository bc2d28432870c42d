// The small pieces that the views are made of.

import { html, nothing, render } from "lit/html.js";
import { icon } from "./icons.js";

const CONFIRMATION_MS = 2_000;

/** @typedef {(event: MouseEvent) => unknown} Action */

/**
 * The second half of a double click would hit whatever has taken the button's place: Stop after
 * Send, or the next approval.
 * @param {Action} action @returns {Action}
 */
const once = (action) => (event) => event.detail > 1 || action(event);

/** @param {string} label @param {Action} action @param {"" | "primary" | "danger"} kind */
export function button(label, action, kind = "") {
  return html`<button type="button" class="button ${kind}" part="button" @click=${once(action)}>${label}</button>`;
}

/** @param {import("./icons.js").Icon} name @param {string} label @param {Action} action */
export function iconButton(name, label, action, className = "") {
  return html`<button type="button" class="icon-button ${className}" aria-label=${label}
    title=${label} @click=${once(action)}>${icon(name)}</button>`;
}

/** @param {string} label @param {import("./strings.js").Strings} strings @param {() => string} text */
export function copyButton(label, strings, text) {
  const slot = document.createElement("span");
  /** @param {import("./icons.js").Icon} name @param {string} says */
  const show = (name, says) => render(iconButton(name, says, copy, "small"), slot);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text());
      show("check", strings.copied);
    } catch {
      show("warning", strings.notCopied);
    }
    setTimeout(show, CONFIRMATION_MS, "copy", label);
  }
  show("copy", label);
  return slot;
}

/**
 * @param {object} parts
 * @param {"info" | "warning" | "error"} [parts.tone]
 * @param {import("./icons.js").Icon} [parts.symbol]
 * @param {unknown} [parts.title]
 * @param {string} [parts.text]
 * @param {unknown} [parts.body]
 * @param {unknown[]} [parts.buttons]
 * @param {boolean} [parts.isAlert] a screen reader says it as it appears
 */
export function notice({ tone = "info", symbol, title, text, body, buttons, isAlert }) {
  return html`<div class="notice ${tone}" part="notice" role=${isAlert ? "alert" : nothing}>
    ${icon(symbol ?? (tone === "info" ? "info" : "warning"))}
    <div>
      ${title ? html`<strong>${title}</strong>` : nothing}
      ${text ? html`<p dir="auto">${text}</p>` : nothing}
      ${body}
      ${buttons?.length ? html`<div class="buttons">${buttons}</div>` : nothing}
    </div>
  </div>`;
}

/** @type {(symbol: import("./icons.js").Icon, name: string) => unknown} */
export const label = (symbol, name) => html`<p class="label">${icon(symbol)}${name}</p>`;

/** @param {string} label */
export function working(label) {
  return html`<p class="working"><span class="spinner"></span>${label}</p>`;
}

/** @param {string} label @param {number} loaded @param {number} total bytes, or 0 if unknown @param {string} language */
export function progress(label, loaded, total, language) {
  const amount = total ? `${megabytes(loaded, language)} / ${megabytes(total, language)}` : "";
  return html`<div class="progress">
    <span>${label}</span><span dir="ltr">${amount}</span>
    <progress aria-label=${label} max=${total || 1} value=${total ? loaded : 0}></progress>
  </div>`;
}

/** @param {number} bytes @param {string} language */
export function megabytes(bytes, language) {
  const digits = { minimumFractionDigits: 1, maximumFractionDigits: 1 };
  return (bytes / 1e6).toLocaleString(language, { style: "unit", unit: "megabyte", ...digits });
}
