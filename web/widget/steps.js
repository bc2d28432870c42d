// What the agent did on its way to an answer, folded to a line each.

import { html, nothing } from "lit/html.js";
import { exactArguments } from "./arguments.js";
import { icon } from "./icons.js";
import { fill } from "./strings.js";

/**
 * @typedef {Extract<import("../client/types.d.ts").Item, {kind: "tool"}>} Call
 * @typedef {import("./strings.js").Strings} Strings
 */

/** @param {Call} call @param {Strings} strings @param {import("./links.js").Links} links */
export function toolStep(call, strings, links) {
  /** @type {Partial<Record<Call["state"], string>>} */
  const remarks = {
    waiting: strings.waiting,
    denied: strings.denied,
    failed: strings.failed,
    invalid_arguments: strings.invalidArguments,
    retry: strings.toldToRetry,
    unknown: strings.effectUnknown,
  };
  const remark = remarks[call.state];
  const spinner = html`<span class="spinner"></span>`;
  /** @type {Partial<Record<Call["state"], unknown>>} */
  const marks = {
    running: spinner,
    ok: icon("check"),
    pending: icon("clock"),
    waiting: icon("clock"),
  };
  return html`<details class="step ${call.depth ? "nested" : ""}" part="step">
    <summary>
      ${marks[call.state] ?? icon("warning")}
      <bdi class="what">${describe(call, strings, links)}</bdi>
      ${remark ? html`<span>· ${remark}</span>` : nothing}
      ${icon("chevron")}
    </summary>
    <div>
      <pre class="data" dir="ltr" tabindex="0">${call.name} ${exactArguments(call.arguments)}</pre>
      ${call.result ? html`<pre class="data" dir="auto" tabindex="0">${call.result}</pre>` : nothing}
    </div>
  </details>`;
}

/** @param {string} text @param {Strings} strings */
export function reasoningStep(text, strings) {
  return html`<details class="step" part="step">
    <summary>${icon("chip")}${strings.reasoning}${icon("chevron")}</summary>
    <div><p class="reasoning" dir="auto">${text}</p></div>
  </details>`;
}

/** @param {Call} call @param {Strings} strings @param {import("./links.js").Links} links */
function describe({ name, arguments: json, sources }, strings, links) {
  try {
    const { query, url, path } = JSON.parse(json);
    if (name === "search_site" && query) return fill(strings.searchStep, query);
    if (name === "github_read" && path) return fill(strings.readStep, path);
    if (name === "read_page" && url) {
      return fill(
        strings.readStep,
        sources[0]?.title.split(" › ")[0] ?? url.replace(links.site.href, ""),
      );
    }
  } catch {} // The model wrote something else than these tools take, and the step's state says so.
  return name;
}
