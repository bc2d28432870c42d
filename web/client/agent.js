// `createAgent`: the agent without the widget. web/pagehand.d.ts says what each member does.
import { localModels } from "../local-model/site.js";
import { Client } from "./client.js";
import { siteOf } from "./hint.js";
import { newId } from "./notes.js";

/** @import { Agent, Failure, RunEvent } from "../pagehand.d.ts" */

/** @type {typeof import("../pagehand.d.ts").createAgent} */
export async function createAgent({ site, chat, onProgress, ...options } = {}) {
  const client = new Client(siteOf(site), chat ?? newId(), chat !== undefined);
  const stopReporting = client.subscribe(() => {
    const { phase, loaded, total } = client.python.progress;
    if (phase === "loading" && total) onProgress?.({ loaded, total });
  });
  try {
    client.configure(options);
    await client.ask("check");
    await until(client, () => client.chat.loaded);
  } catch (error) {
    client.close();
    throw error;
  }
  stopReporting();

  return {
    run: (prompt, { signal } = {}) => run(client, prompt, signal),
    answer(questionId, choice) {
      const { transcript, outbox } = client.chat;
      const question = transcript.head?.questions.find((each) => each.question_id === questionId);
      if (!question) throw new Error(`Question ${questionId} is not open.`);
      const choices = CHOICES[question.kind];
      if (!choices.includes(choice))
        throw new TypeError(`Answer with one of: ${choices.join(", ")}.`);
      outbox.add({ type: "answer", question_id: questionId, answer: choice });
    },
    get questions() {
      return client.chat.transcript.head?.questions ?? [];
    },
    async history() {
      await until(client, () => !client.chat.outbox.commands.length);
      return read(client, "history");
    },
    localModels: () => localModels(client.python.manifest),
    close: () => client.close(),
  };
}

const CHOICES = { approval: ["approve", "deny"], interrupted: ["done", "retry", "unknown"] };

/** @type {(client: Client, prompt: string, signal?: AbortSignal) => ReturnType<Agent["run"]>} */
async function* run(client, prompt, signal) {
  if (typeof prompt !== "string") throw new TypeError("A prompt is a string.");
  signal?.throwIfAborted();
  if (client.signal.aborted) throw closed();
  client.retrySave();
  const id = client.send(prompt);
  const followed = new FollowedRun(client, id);
  const unsubscribe = client.subscribe((updates) => followed.take(updates));
  try {
    while (followed.events.length || !followed.over) {
      await until(client, () => followed.events.length > 0 || followed.over, signal);
      for (const event of followed.events.splice(0)) {
        yield event;
        signal?.throwIfAborted();
      }
    }
    if (followed.error) throw followed.error;
    // Its worker may have ended between saving the last step and telling of it.
    yield followed.result ?? (await read(client, "result"));
  } finally {
    unsubscribe();
    if (!followed.over && !client.signal.aborted) client.stop(id);
  }
}

/** Picks one prompt's events, and its outcome, out of a chat's updates. */
class FollowedRun {
  /** @type {RunEvent[]} */
  events = [];
  over = false;
  /** @type {RunEvent | null | undefined} */
  result;
  /** @type {Error | undefined} */
  error;
  #client;
  #id;
  #current = false;

  /** @param {Client} client @param {string} id The prompt's. */
  constructor(client, id) {
    this.#client = client;
    this.#id = id;
  }

  /** @param {import("./transcript.js").Update[]} updates */
  take(updates) {
    if (this.over) return;
    for (const { events, items, result } of updates) {
      for (const event of events) {
        if (event.type === "run_started" && !event.run) this.#current = items.some(this.#isPrompt);
        if (!this.#current) continue;
        this.events.push(event);
        if (event.type === "run_ended" && !event.run)
          [this.result, this.#current] = [result, false];
      }
    }
    const { chat, problem } = this.#client;
    const { head, items, prompt } = chat.transcript;
    const refusal = problem?.refusals?.[this.#id];
    if (refusal) this.#end(new Error(refusal));
    const waiting =
      chat.outbox.commands.some(({ id }) => id === this.#id) ||
      head?.queue.some(({ prompt_id }) => prompt_id === this.#id);
    if (this.over || waiting || prompt === this.#id) return;
    const start = items.findLastIndex(this.#isPrompt);
    const next = items.slice(start + 1).find(({ kind }) => kind === "user" || kind === "ending");
    if (start < 0) this.#end(new Error("Another tab withdrew the prompt."));
    else this.#end(next?.kind === "ending" ? runError(next) : undefined);
  }

  #isPrompt = (/** @type {import("./types.js").Item} */ item) =>
    item.kind === "user" && item.prompt_id === this.#id;

  /** @param {Error | undefined} error */
  #end(error) {
    this.over = true;
    this.error = error;
  }
}

/** @param {Failure} failure */
function runError({ cause, message, limit, error_kind }) {
  const failure = { cause, message, limit, error_kind };
  return Object.assign(new Error(message, { cause }), { name: "RunError", failure });
}

/** @type {(client: Client, part: "history" | "result") => Promise<any>} */
const read = (client, part) => client.ask("read", { chat: client.chat.address, part });

const closed = () => new Error("The agent was closed.");

/**
 * Rejects once nothing more will happen.
 * @type {(client: Client, condition: () => boolean, signal?: AbortSignal) => Promise<void>}
 */
async function until(client, condition, signal = client.signal) {
  for (;;) {
    const { chat } = client;
    if (client.signal.aborted) throw closed();
    signal.throwIfAborted();
    if (chat.fault) throw chat.fault;
    if (condition()) return;
    const retrying = chat.outbox.of("retry_save").length > 0;
    if (chat.saving.status === "failed" && !retrying) throw new Error(chat.saving.message);
    if (chat.loaded && chat.needsModel) {
      throw new Error(`This chat needs the model "${chat.transcript.head?.model}". Start another.`);
    }
    await client.nextChange(signal);
  }
}
