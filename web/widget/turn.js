// One turn: the visitor's message, the steps taken, the answer, and what can be done with it.

import { guard } from "lit/directives/guard.js";
import { repeat } from "lit/directives/repeat.js";
import { html, nothing } from "lit/html.js";
import { button, copyButton, iconButton, notice, working } from "./controls.js";
import { icon } from "./icons.js";
import { markdown } from "./markdown/index.js";
import { sourceCards } from "./sources.js";
import { reasoningStep, toolStep } from "./steps.js";

/**
 * @typedef {import("../client/types.d.ts").Item} Item
 * @typedef {Extract<Item, {kind: "assistant"}>} Answer
 * @typedef {Extract<Item, {kind: "ending"}>} Ending
 * @typedef {import("./links.js").Links} Links
 * @typedef {import("./panel.js").Panel} Panel
 * @typedef {import("./strings.js").Strings} Strings
 */

/** @param {Item[]} items @param {boolean} isLast @param {Panel} panel @param {Links} links */
export function turn(items, isLast, panel, links) {
  const { strings } = panel;
  const { head, draft, busy } = panel.chat.state;
  const isOver = !isLast || !head || head.status === "idle";
  const canAct = isLast && !busy;
  const last = items[items.length - 1];
  // The draft stands where its item will, so that what has been drawn of it stays.
  /** @type {Answer | undefined} */
  const drafted =
    isOver || !draft
      ? undefined
      : { ...draft, kind: "assistant", n: last.n + 1, model: head.model ?? "" };

  /** @param {Item} item */
  function draw(item) {
    switch (item.kind) {
      case "user":
        return userMessage(item.text, strings);
      case "assistant":
        return answer(item, item !== drafted, panel, links);
      case "tool":
        return guard([item, strings], () => toolStep(item, strings, links));
      case "ending": {
        if (item !== last || (isLast && head?.prompt_id)) return nothing; // It was tried again.
        const cut = item.draft && { ...item.draft, n: item.n, reasoning: "" };
        return html`${cut && answer(cut, true, panel, links)}${ending(item, canAct, panel)}`;
      }
    }
  }
  const isAnswered = isOver && last.kind === "assistant";
  return html`<div class="turn ${isLast ? "latest" : ""}">
    ${repeat(drafted ? [...items, drafted] : items, (item) => item.n, draw)}
    ${isAnswered ? guard([last, canAct, strings], () => afterword(items, last, canAct, panel, links)) : nothing}
    ${isOver ? nothing : activity(items, panel)}
  </div>`;
}

/** @param {string} text @param {Strings} strings */
export function userMessage(text, strings, isQueued = false) {
  return html`<span class="unseen">${strings.you}</span>
    <p class="user ${isQueued ? "queued" : ""}" part="user-message" dir="auto">${text}</p>`;
}

/** @param {Omit<Answer, "kind" | "model">} item @param {boolean} isFinal @param {Panel} panel @param {Links} links */
function answer(item, isFinal, { strings }, links) {
  const { found, written, isLocal } = partsOf(item);
  /** @type {(symbol: import("./icons.js").Icon, name: string) => unknown} */
  const label = (symbol, name) => html`<p class="label">${icon(symbol)}${name}</p>`;
  /** @type {(kind: string, ...content: unknown[]) => unknown} */
  const block = (kind, ...content) =>
    html`<div class="answer ${kind}" part="answer" data-n=${item.n} aria-busy=${!isFinal}>${content}</div>`;
  const draw = (/** @type {string} */ source) => markdown(source, { links, strings }, isFinal);
  /** @type {Record<string, string>} */
  const remarks = {
    nothing_found: strings.nothingFound,
    weak_matches: strings.weakMatches,
    by_meaning: strings.byMeaning,
    ask_away: strings.askAway,
  };
  const results = () =>
    block(
      "results",
      found[0].kind === "ask_away" ? nothing : label("search", strings.searchResults),
      draw(found.map(({ kind, text }) => remarks[kind] ?? text).join("\n\n")),
    );
  const ownWords = () =>
    block(
      "",
      isLocal ? label("chip", strings.localModel) : nothing,
      written || isFinal ? draw(written) : working(strings.working),
    );
  // The words go first, where the reader is. Below the passages they would be out of sight.
  return html`${item.reasoning ? reasoningStep(item.reasoning, strings) : nothing}
    ${written || isLocal ? ownWords() : nothing}${found.length ? results() : nothing}`;
}

/** What came from a search, and what a model wrote. @param {Pick<Answer, "text" | "spans">} said */
export function partsOf({ text, spans = [{ kind: "written", text }] }) {
  const own = spans.filter(({ kind }) => kind === "written" || kind === "local");
  return {
    found: spans.filter((span) => !own.includes(span) && span.kind !== "local_follows"),
    written: own.map((span) => span.text).join(""),
    isLocal: spans.some(({ kind }) => kind === "local" || kind === "local_follows"),
  };
}

/** Shown only while nothing else on the screen moves. @param {Item[]} items @param {Panel} panel */
function activity(items, { chat, strings }) {
  const { head, draft, stopping, error, saving } = chat.state;
  const isStuck = head?.status !== "running" || error || saving.status === "failed";
  const toolRuns = items.some((item) => item.kind === "tool" && item.state === "running");
  if (!stopping && (isStuck || draft?.text || toolRuns)) return nothing;
  return working(stopping ? strings.stopping : strings.working);
}

/** @param {Item[]} items @param {Answer} item @param {boolean} canAct @param {Panel} panel @param {Links} links */
function afterword(items, item, canAct, panel, links) {
  const { strings, host, chat } = panel;
  /** @param {"up" | "down"} rating */
  const rate = (rating) => (/** @type {MouseEvent} */ event) => {
    const pressed = /** @type {HTMLElement} */ (event.currentTarget);
    if (pressed.ariaPressed === "true") return;
    for (const thumb of pressed.parentElement?.querySelectorAll(".thumb") ?? []) {
      thumb.ariaPressed = String(thumb === pressed);
    }
    const question = items[0].kind === "user" ? items[0].text : "";
    panel.emit("feedback", { rating, question, answer: item.text, chat: chat.state.id });
  };
  const texts = items.map((each) => (each.kind === "assistant" ? each.text : ""));
  const allFound = texts.filter(Boolean).join("\n\n");
  const again = iconButton("again", strings.answerAgain, () => chat.retry(), "small");
  const thumbs = [
    iconButton("thumbUp", strings.helpful, rate("up"), "small thumb"),
    iconButton("thumbDown", strings.unhelpful, rate("down"), "small thumb"),
  ];
  const { found, written } = partsOf(item);
  return html`${found.length ? nothing : sourceCards(items, item.text, strings, links)}
    <div class="actions">
      ${copyButton(strings.copy, strings, written ? item.text : allFound)}
      ${canAct && written ? again : nothing}
      ${host.hasAttribute("feedback") ? thumbs : nothing}
    </div>`;
}

/** @param {Ending} item @param {boolean} canAct @param {Panel} panel */
function ending(item, canAct, panel) {
  const { chat, strings } = panel;
  const retry = button(strings.retry, () => chat.retry());
  if (item.cause === "cancelled") {
    return html`<p class="working">${strings.stopped}${canAct ? retry : nothing}</p>`;
  }
  const hasOtherModels = item.cause === "model" && chat.state.inference.offered.length > 0;
  const choose = hasOtherModels ? [button(strings.chooseModel, () => panel.chooseModel())] : [];
  const title = failureTitle(item, strings);
  return notice({
    tone: "error",
    title,
    text: item.message,
    buttons: canAct ? [retry, ...choose] : [],
  });
}

/** The message itself is in English, so this says the gist. @param {Ending} item @param {Strings} strings */
export function failureTitle({ error_kind }, strings) {
  /** @type {Record<string, string>} */
  const titles = {
    network: strings.unreachable,
    key: strings.keyRefused,
    quota: strings.overQuota,
    rate: strings.modelBusy,
    overload: strings.modelBusy,
  };
  return titles[error_kind ?? ""] ?? strings.noAnswer;
}
