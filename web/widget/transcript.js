// The conversation. Only the latest turns are drawn, and earlier ones as the reader nears them.

import { guard } from "lit/directives/guard.js";
import { keyed } from "lit/directives/keyed.js";
import { repeat } from "lit/directives/repeat.js";
import { html, nothing, render } from "lit/html.js";
import { iconButton, working } from "./controls.js";
import { element } from "./dom.js";
import { icon } from "./icons.js";
import { Links } from "./links.js";
import { question } from "./question.js";
import { Scroller } from "./scroller.js";
import { turn, userMessage } from "./turn.js";

const TURNS_AT_FIRST = 10;
const TURNS_AT_A_TIME = 4;

/** @typedef {import("../client/types.d.ts").Item} Item */

export class Transcript {
  #panel;
  #content = element("div", "content");
  #log = element("div", "log", this.#content);
  #scroller;
  #links;
  #chatId = "";
  /** @type {number | undefined} */
  #firstTurn;

  /** @param {import("./panel.js").Panel} panel */
  constructor(panel) {
    this.#panel = panel;
    this.#links = new Links(new URL(panel.site));
    Object.assign(this.#log, { tabIndex: 0, part: "transcript" });
    this.#log.setAttribute("role", "log");
    this.#log.setAttribute("aria-live", "off");
    this.#scroller = new Scroller(this.#log, this.#content, {
      onAway: () => panel.update(),
      onNearStart: () => this.#showEarlier(),
    });
  }

  follow() {
    this.#scroller.follow();
  }

  restoreScroll() {
    this.#scroller.restore();
  }

  render() {
    const { chat, strings, site } = this.#panel;
    if (chat.state.id !== this.#chatId) {
      this.#chatId = chat.state.id;
      this.#links = new Links(new URL(site));
      this.#firstTurn = undefined;
      this.follow();
    }
    this.#log.ariaLabel = strings.transcript;
    this.#draw();
    const jump = iconButton("down", strings.jump, () => this.follow(), "jump");
    return html`<div class="scroller">${this.#log}${this.#scroller.isAway ? jump : nothing}</div>`;
  }

  #showEarlier() {
    if (!this.#firstTurn) return;
    this.#firstTurn = Math.max(0, this.#firstTurn - TURNS_AT_A_TIME);
    this.#scroller.holdStill(() => this.#draw());
  }

  #draw() {
    const panel = this.#panel;
    const { strings } = panel;
    const { id, loaded, items, pending, questions, error } = panel.chat.state;
    const links = this.#links;
    links.learn(items);
    const turns = turnsOf(items);
    if (turns.length) this.#firstTurn ??= Math.max(0, turns.length - TURNS_AT_FIRST);

    /** @param {Item[]} items */
    const drawTurn = (items) => {
      const isLast = items === turns.at(-1);
      const draw = () => turn(items, isLast, panel, links);
      return guard(isLast ? [{}] : [strings], draw);
    };
    const earlier = html`<button type="button" class="button earlier"
      @click=${() => this.#showEarlier()}>${strings.earlier}</button>`;
    const isBlank = loaded && !items.length && !pending.length && !error;
    const content = html`
      ${isBlank ? welcome(panel) : nothing}
      ${this.#firstTurn ? earlier : nothing}
      ${repeat(turns.slice(this.#firstTurn), ([first]) => first.n, drawTurn)}
      ${repeat(
        questions,
        (asked) => asked.question_id,
        (asked) => question(asked, panel),
      )}
      ${waitingPrompts(panel)}`;
    render(keyed(id, content), this.#content);
  }
}

/** Each of the visitor's messages, with what followed it. @param {readonly Item[]} items */
function turnsOf(items) {
  /** @type {Item[][]} */
  const turns = [];
  for (const item of items) {
    if (item.kind === "user" || !turns.length) turns.push([]);
    turns[turns.length - 1].push(item);
  }
  return turns;
}

/** @param {import("./panel.js").Panel} panel */
function waitingPrompts({ chat, strings }) {
  const { pending, head, error, saving, inference, runtime } = chat.state;
  const isHeldUp =
    (!!head && head.status !== "idle") || !!error || saving.status === "failed" || inference.needed;
  const status = runtime.phase === "ready" ? strings.working : strings.starting;
  return pending.map(({ text }, index) => {
    const isQueued = isHeldUp || index > 0;
    return html`<div class="turn">
      ${userMessage(text, strings, isQueued)}
      ${isQueued ? html`<p class="muted">${strings.queued}</p>` : working(status)}
    </div>`;
  });
}

/** @param {import("./panel.js").Panel} panel */
function welcome(panel) {
  const { host, strings } = panel;
  const listed = host.suggestions ?? host.getAttribute("suggestions")?.split(/[|\n]/) ?? [];
  const suggestions = listed.map((text) => text.trim()).filter(Boolean);
  return html`<div class="welcome" part="welcome">
    <span class="mark">${icon("chat")}</span>
    <p class="greeting" dir="auto">${host.getAttribute("greeting") || strings.greeting}</p>
    <p class="introduction" dir="auto">${strings.introduction}</p>
    ${suggestions.map(
      (text) => html`<button type="button" class="suggestion" part="suggestion"
        @click=${() => panel.send(text)}><bdi>${text}</bdi>${icon("forward")}</button>`,
    )}
  </div>`;
}
