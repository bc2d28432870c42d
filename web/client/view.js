// One chat as a tab holds it: what its state says, and how an update changes it.

/** @import { Command, OpenChat, Posted, Tab, View } from "./types.js" */

const ENDS_DRAFT = ["request_started", "response_received", "request_failed", "run_ended"];

export const positionOf = (/** @type {View} */ view) => view.head?.position ?? 0;
export const isWriter = (/** @type {OpenChat} */ { turn }) =>
  turn === "holding" || turn === "calling";

/** @param {OpenChat} chat */
export function addressOf(chat) {
  return {
    id: chat.id,
    position: positionOf(chat),
    model: chat.head?.label?.name ?? "",
    records: chat.records,
  };
}

/** @type {<T extends Command["type"]>(chat: {outbox: Posted[]}, type: T) => (Posted & {type: T})[]} */
export const posted = ({ outbox }, type) =>
  /** @type {any} */ (outbox.filter((c) => c.type === type));

/** @type {(tab: Tab, chat: OpenChat) => boolean} Whether the chat needs a writer. */
export function isDue(tab, { loaded, fault, head, outbox, yielding, lacksModel }) {
  if (!loaded || fault || tab.page === "asleep") return false;
  if (head?.status === "running" || (outbox.length && !yielding)) return true;
  // Only Python knows whether a paused chat's model is here. It is not started on the off chance.
  const isWorthAsking = tab.python.phase === "ready" || tab.choice?.id === head?.model;
  return head?.status === "needs_model" && !lacksModel && isWorthAsking;
}

/** @type {(tab: Tab, chat: OpenChat) => boolean} Until the visitor chooses a model. */
export const isPaused = (tab, chat) => chat.head?.status === "needs_model" && !isDue(tab, chat);

/** The ids of the prompts that have yet to be answered, in order. @param {OpenChat} chat */
export function promptsOf({ head, outbox }) {
  const unsaved = outbox.filter(({ type }) => type === "send" || type === "retry");
  const saved = [head?.prompt_id, ...(head?.queue ?? []).map((each) => each.prompt_id)];
  return [...new Set([...saved.flatMap((id) => id ?? []), ...unsaved.map(({ id }) => id)])];
}

/** @param {OpenChat} chat @param {import("../messages.d.ts").ShownUpdate} update */
export function applied(chat, update) {
  let { head, items, draft, records, retries } = chat;
  if (update.head && update.head.position > positionOf(chat)) {
    head = update.head;
    const changed = Object.fromEntries(update.items.map((item) => [item.n, item]));
    if (update.items.length) items = Object.assign([...items], changed);
    if (records && update.record) records = [...records, update.record];
  }
  for (const event of update.events.filter(({ run }) => !run)) {
    const { text, reasoning, spans } = draft ?? { text: "", reasoning: "", spans: [] };
    if (event.type === "reasoning_delta")
      draft = { text, reasoning: reasoning + event.text, spans };
    else if (event.type === "text_delta") {
      const { kind = "written" } = event;
      const last = spans.at(-1)?.kind === kind ? spans.at(-1) : undefined;
      const span = { kind, text: (last?.text ?? "") + event.text };
      draft = {
        text: text + event.text,
        reasoning,
        spans: [...spans.filter((s) => s !== last), span],
      };
    } else if (ENDS_DRAFT.includes(event.type)) draft = null;
    if (event.type === "request_failed" && event.kind !== "interrupted") retries++;
    else if (event.type === "response_received" || event.type === "run_ended") retries = 0;
  }
  const saveError = update.save_error ?? (update.head ? "" : chat.saveError);
  return { head, items, draft, records, retries, saveError };
}
