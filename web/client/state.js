// The parts of a client, put together as the one value that the widget draws.

/** @import { ChatState } from "./types.js" */

/** @type {(client: import("./client.js").Client) => ChatState} */
export function stateOf(client) {
  const { chat, python, semantic, problem, choice } = client;
  const { transcript, outbox, fault } = chat;
  const { head, items, draft } = transcript;

  const queued = (head?.queue ?? []).map(({ prompt_id, text }) => ({
    prompt_id,
    text,
    saved: true,
  }));
  // An update shows a prompt a moment before the reply that takes it out of the outbox.
  const isShown = (/** @type {string} */ id) =>
    queued.some(({ prompt_id }) => prompt_id === id) ||
    items.some((item) => item.kind === "user" && item.prompt_id === id);
  const unsaved = outbox.of("send").filter(({ id }) => !isShown(id));
  const answered = outbox.of("answer").map(({ question_id }) => question_id);
  const busy = transcript.status !== "idle" || unsaved.length > 0;
  const halted = fault && fault.code !== "storage" && { code: fault.code, message: fault.message };

  return {
    loaded: chat.loaded,
    id: chat.id,
    head,
    items,
    draft,
    pending: [...queued, ...unsaved.map(({ id, text }) => ({ prompt_id: id, text, saved: false }))],
    questions: (head?.questions ?? []).filter(({ question_id }) => !answered.includes(question_id)),
    busy,
    stopping: busy && outbox.of("stop").length > 0,
    runtime: python.progress,
    saving: savingOf(client),
    error: problem ?? (halted || null),
    inference: {
      offered: python.manifest?.inference ?? [],
      chosen: choice && withoutKey(choice),
      needed: chat.loaded && chat.needsModel,
    },
    semantic: semantic
      ? { state: semantic.state, bytes: semantic.bytes, progress: semantic.progress }
      : null,
  };
}

/** @type {(client: import("./client.js").Client) => ChatState["saving"]} */
function savingOf({ chat, database }) {
  if (chat.fault?.code === "storage") return { status: "failed", message: chat.fault.message };
  return database.stored ? chat.saving : { status: "off", message: "" };
}

/** @param {import("./choice.js").StoredChoice} choice */
function withoutKey({ provider, id, model, baseUrl, keep }) {
  return { provider, id, model, baseUrl, keep };
}
