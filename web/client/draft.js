// An answer that is asked for again, as on the next page, starts from nothing. The text that was
// being read stays on the screen until the new one has come as far.

/** @import { OpenChat } from "./types.js" */

const NOTE = "draft";

export class LongestDraft {
  /** @type {{step: string, draft: OpenChat["draft"]} | null} */
  #kept;

  /** @param {import("./notes.js").Notes} tab @param {AbortSignal} signal */
  constructor(tab, signal) {
    this.#kept = tab.get(NOTE);
    tab.delete(NOTE);
    addEventListener("pagehide", () => this.#kept && tab.set(NOTE, this.#kept), { signal });
  }

  /** What to show of this chat's answer. @param {OpenChat} chat */
  of({ id, loaded, head, items, draft, records }) {
    if (!loaded || records) return draft;
    // A response adds an item, and so ends the step.
    const step = head?.status === "running" ? String([id, head.prompt_id, items.length]) : "";
    const earlier = this.#kept?.step === step ? this.#kept.draft : null;
    const longest = (earlier?.text.length ?? 0) > (draft?.text.length ?? 0) ? earlier : draft;
    this.#kept = step && longest ? { step, draft: longest } : null;
    return longest;
  }
}
