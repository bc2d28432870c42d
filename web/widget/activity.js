// What a running turn says while nothing else on the screen moves.

import { nothing } from "lit/html.js";
import { working } from "./controls.js";
import { fill } from "./strings.js";

const SLOW_MS = 10_000;

export class Activity {
  #panel;
  #progress = "";
  #isSlow = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {import("./panel.js").Panel} panel */
  constructor(panel) {
    this.#panel = panel;
  }

  /** @param {import("../client/types.d.ts").Item[]} items the turn */
  render(items) {
    const { chat, strings } = this.#panel;
    const { id, head, draft, retries, stopping, error, saving } = chat.state;
    this.#watch(String([id, head?.position, draft?.text.length, draft?.reasoning.length]));
    if (stopping) return working(strings.stopping);
    const isStuck = head?.status !== "running" || error || saving.status === "failed";
    const toolRuns = items.some((item) => item.kind === "tool" && item.state === "running");
    if (isStuck || toolRuns) return nothing;
    if (retries && !draft) return working(fill(strings.retrying, String(retries + 1)));
    if (this.#isSlow) return working(strings.slow);
    return draft?.text ? nothing : working(strings.working);
  }

  /** @param {string} progress */
  #watch(progress) {
    if (progress === this.#progress) return;
    [this.#progress, this.#isSlow] = [progress, false];
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#isSlow = true;
      this.#panel.update();
    }, SLOW_MS);
  }
}
