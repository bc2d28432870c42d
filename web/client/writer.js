// One tab's turn as a chat's writer: it delivers the outbox to Python until the chat is at rest.
import { WorkerEnded } from "./python.js";
import { ChatError } from "./transcript.js";
import { Watchdog } from "./watchdog.js";

const MOST_CRASHES = 3;

/** @typedef {import("./python.js").PythonWorker} PythonWorker */

export class Writer {
  #chat;
  #host;
  /** @type {Watchdog | undefined} */
  #watchdog;

  /** @param {import("./open-chat.js").OpenChat} chat @param {import("./open-chat.js").Host} host */
  constructor(chat, host) {
    this.#chat = chat;
    this.#host = host;
  }

  /** A worker that ends is replaced, and Python recovers from the log. Throws a `ChatError`. */
  async run() {
    for (let crashes = 0; !this.#chat.closed; ) {
      await this.#chat.startFromStore();
      if (!this.#chat.due) return;
      try {
        const worker = await Promise.race([this.#host.python.start(), this.#chat.closing]);
        if (worker) await this.#serve(worker);
        return;
      } catch (error) {
        if (!(error instanceof WorkerEnded)) throw error;
        if (error.crashed && ++crashes === MOST_CRASHES) {
          const message = "Python keeps stopping. If memory is short, close other tabs. Try again.";
          throw new ChatError("crashed", message);
        }
      }
    }
  }

  /** @param {import("./transcript.js").Update} update */
  note(update) {
    this.#watchdog?.note(update);
  }

  /** @param {PythonWorker} worker */
  async #serve(worker) {
    const chat = this.#chat;
    const { outbox } = chat;
    // These reach the worker before it does any work, so they never find it stuck.
    const first = new Set(outbox.commands.map(({ id }) => id));
    const mustStop = () => chat.closed || outbox.of("stop").some(({ id }) => !first.has(id));
    this.#watchdog = new Watchdog(worker, mustStop, ({ calls, run }) => {
      // In the outbox, so that not even a reload starts that work again.
      const { prompt } = chat.transcript;
      if (calls.length) outbox.add({ type: "timed_out", call_ids: calls });
      if (run && prompt) outbox.add({ type: "out_of_time", prompt_id: prompt });
      worker.end();
    });
    try {
      await this.#deliver(worker);
      while (chat.deliverable.length || chat.holdsTurn) {
        if (chat.deliverable.length) await this.#deliver(worker);
        else await chat.nextChange(worker.ended);
      }
    } finally {
      // An open question or run would keep the log's lock from the next writer.
      const open = chat.transcript.status !== "idle" || chat.closed;
      await Promise.allSettled([open && worker.call("close")]);
      this.#watchdog.stop();
    }
  }

  /** @param {PythonWorker} worker */
  async #deliver(worker) {
    const chat = this.#chat;
    const commands = chat.deliverable;
    for (const command of commands) {
      if (command.type !== "retry_save" && command.type !== "continue_unsaved") continue;
      chat.setSaving(command.type === "retry_save" ? "ok" : "off");
      chat.outbox.remove([command]);
    }
    const options = this.#host.options();
    const reply = await worker.call("deliver", { chat: chat.address, options, commands });
    // A worker that was ending may have saved a step that nobody was told of.
    if (reply.position > chat.transcript.position) await chat.catchUp();
    chat.noteStatus(reply.status, options);
    // Any command but a prompt is refused only for having been overtaken.
    const refused = commands
      .filter((each) => each.type === "send")
      .filter(({ id }) => reply.done[id]);
    if (refused.length) {
      const [message, text] = [
        reply.done[refused[0].id],
        refused.map((each) => each.text).join("\n\n"),
      ];
      chat.report({ code: "refused", message, text, refusals: reply.done });
    }
    chat.outbox.remove(commands.filter(({ id }) => id in reply.done));
  }
}
