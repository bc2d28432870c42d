// `createAgent`: the agent without the widget. web/pagehand.d.ts says what each member does.
import { localModels } from "../local-model/site.js";
import { PageDriver } from "./driver.js";
import { siteOf } from "./hint.js";
import { newId } from "./notes.js";
import { addressOf, isPaused, posted, promptsOf } from "./view.js";

/** @import { Agent, Failure, RunEvent } from "../pagehand.d.ts" */

/** @type {typeof import("../pagehand.d.ts").createAgent} */
export async function createAgent({ site, chat, onProgress, ...options } = {}) {
  const [driver, id] = [new PageDriver(siteOf(site)), chat ?? newId()];
  driver.take({ type: "open", id, unsaved: chat === undefined });
  // Another tab may delete the chat.
  driver.subscribe(() => driver.tab.shown === id || driver.signal.aborted || driver.close());
  const stopReporting = driver.subscribe(() => {
    const { phase, loaded, total } = driver.tab.python;
    if (phase === "loading" && total) onProgress?.({ loaded, total });
  });
  try {
    driver.configure(options);
    driver.wake();
    await driver.python.call({ type: "check", options: driver.options });
    await until(driver, () => driver.chat.loaded);
  } catch (error) {
    driver.close();
    throw error;
  }
  stopReporting();

  return {
    run: (prompt, { signal } = {}) => run(driver, prompt, signal),
    answer(question_id, answer) {
      const question = driver.chat.head?.questions.find((each) => each.question_id === question_id);
      if (!question) throw new Error(`Question ${question_id} is not open.`);
      const choices = CHOICES[question.kind];
      if (!choices.includes(answer))
        throw new TypeError(`Answer with one of: ${choices.join(", ")}.`);
      driver.take({ type: "post", command: { type: "answer", question_id, answer } });
    },
    get questions() {
      return driver.chat.head?.questions ?? [];
    },
    async history() {
      await until(driver, () => !driver.chat.outbox.length);
      return (await read(driver)).history;
    },
    localModels: () => localModels(driver.python.manifest),
    close: () => driver.close(),
  };
}

const CHOICES = { approval: ["approve", "deny"], interrupted: ["done", "retry", "unknown"] };

/** @type {(driver: PageDriver, prompt: string, signal?: AbortSignal) => ReturnType<Agent["run"]>} */
async function* run(driver, prompt, signal) {
  if (typeof prompt !== "string") throw new TypeError("A prompt is a string.");
  signal?.throwIfAborted();
  driver.take({ type: "retry_save" });
  const id = driver.send(prompt);
  const isPrompt = (/** @type {import("./types.js").Item} */ item) =>
    item.kind === "user" && item.prompt_id === id;
  const isOver = () => !promptsOf(driver.chat).includes(id);
  /** @type {RunEvent[]} */
  const events = [];
  /** @type {{isCurrent?: boolean, result?: RunEvent | null, refusal?: string}} */
  const seen = {};
  const unsubscribe = driver.subscribe((updates) => {
    if (driver.tab.problem?.ids?.includes(id)) seen.refusal = driver.tab.problem.message;
    for (const { events: all, items, result } of updates) {
      for (const event of all) {
        if (event.type === "run_started" && !event.run) seen.isCurrent = items.some(isPrompt);
        if (!seen.isCurrent) continue;
        events.push(event);
        if (event.type === "run_ended" && !event.run)
          Object.assign(seen, { result, isCurrent: false });
      }
    }
  });
  try {
    do {
      await until(driver, () => events.length > 0 || isOver(), signal);
      for (const event of events.splice(0)) {
        yield event;
        signal?.throwIfAborted();
      }
    } while (events.length || !isOver());
    const { items } = driver.chat;
    const start = items.findLastIndex(isPrompt);
    if (start < 0) throw new Error(seen.refusal ?? "Another tab withdrew the prompt.");
    const next = items.slice(start + 1).find(({ kind }) => kind === "user" || kind === "ending");
    if (next?.kind === "ending") throw runError(next);
    // Its worker may have ended between saving the last step and telling of it.
    const result = seen.result ?? (await read(driver)).result;
    if (result) yield result;
  } finally {
    unsubscribe();
    if (!isOver()) driver.take({ type: "stop", prompt_id: id });
  }
}

/** @param {Failure} failure */
function runError({ cause, message, limit, error_kind }) {
  const failure = { cause, message, limit, error_kind };
  return Object.assign(new Error(message, { cause }), { name: "RunError", failure });
}

/** @param {PageDriver} driver */
const read = ({ python, chat, options }) =>
  python.call({ type: "read", chat: addressOf(chat), options });

/** @type {(driver: PageDriver, condition: () => boolean, signal?: AbortSignal) => Promise<void>} Rejects once nothing more will happen. */
async function until(driver, condition, signal) {
  for (;;) {
    const { tab, chat } = driver;
    if (driver.signal.aborted) throw new Error("The agent was closed.");
    signal?.throwIfAborted();
    if (chat.fault) throw new Error(chat.fault.message);
    if (condition()) return;
    if (chat.saveError && !posted(chat, "retry_save").length) throw new Error(chat.saveError);
    if (isPaused(tab, chat)) {
      throw new Error(`This chat needs the model "${chat.head?.model}". Start another.`);
    }
    const done = new AbortController();
    await new Promise((resolve) => {
      done.signal.onabort = driver.subscribe(resolve);
      signal?.addEventListener("abort", resolve, { signal: done.signal });
    });
    done.abort();
  }
}
