// One chat, as one tab has it open. The tab follows the writer's updates, and asks for a turn as
// the writer whenever there is work. So when a writer closes, the next in line takes over.
import { channelFor, claimLock, lockName } from "./locks.js";
import { deliverable, Outbox } from "./outbox.js";
import { ChatError, Transcript } from "./transcript.js";
import { Writer } from "./writer.js";

export const NAMESPACE = "chats";

/**
 * @typedef {import("./database.js").Database | import("./memory.js").MemoryDatabase} AnyDatabase
 * @typedef {import("./types.js").ChatState["saving"]} Saving
 * @typedef {import("./outbox.js").Command} Command
 * @typedef {import("./transcript.js").Update} Update
 * @typedef {object} Host What outlasts any one chat.
 * @property {string} site
 * @property {AnyDatabase} database
 * @property {import("./notes.js").Notes} notes
 * @property {import("./python.js").Python} python
 * @property {() => {choice: {token: string} | null}} options
 * @property {(id: string | null) => boolean} mayHaveModel
 * @property {(updates: Update[]) => void} onChange
 * @property {(problem: import("./types.js").Problem) => void} onProblem
 * @property {() => void} onDeleted
 */

export class OpenChat {
  transcript = new Transcript();
  loaded = false;
  /** The writer's. @type {Saving} */
  saving = { status: "ok", message: "" };
  /** No work is done until this is cleared. @type {ChatError | null} */
  fault = null;
  #host;
  #channel;
  #closer = new AbortController();
  #changes = new EventTarget();
  /** @type {Writer | undefined} */
  #writer;
  /** Set while this tab is the writer, or is waiting to be. @type {Promise<void> | undefined} */
  #turn;
  /** @type {ReturnType<typeof claimLock> | undefined} */
  #claim;
  #previous;
  /** The options with which Python did not find the chat's model. */
  #triedInVain = "";

  /** @param {string} id @param {Host} host @param {unknown} previous Settles when Python is free. */
  constructor(id, host, previous) {
    const { signal } = this.#closer;
    this.id = id;
    this.key = /** @type {import("./database.js").Key} */ ([NAMESPACE, id]);
    this.#host = host;
    this.#previous = previous;
    this.outbox = new Outbox(host.notes, id, () => this.changed(), signal);
    /** @type {Promise<void>} */
    this.closing = new Promise((resolve) => signal.addEventListener("abort", () => resolve()));
    if (host.database.stored) {
      this.#channel = channelFor(host.site, NAMESPACE);
      this.#channel.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    }
    document.addEventListener("visibilitychange", () => this.changed(), { signal });
    this.catchUp();
  }

  get closed() {
    return this.#closer.signal.aborted;
  }

  get address() {
    const { stored } = this.#host.database;
    return { key: this.key, stored, position: this.transcript.position };
  }

  /** What Python can be given now. */
  get deliverable() {
    const commands = deliverable(this.outbox.commands, (command) => this.#lacksModel(command));
    if (this.saving.status === "failed") {
      return commands.filter(({ type }) => type === "retry_save" || type === "continue_unsaved");
    }
    return this.closed ? commands.filter(({ type }) => type === "stop") : commands;
  }

  /** Whether a writer is needed. */
  get due() {
    if (!this.loaded || this.fault || this.closed) return false;
    const commands = this.deliverable.some(({ id }) => !this.outbox.fresh.has(id));
    return this.#working || commands || this.#mayResume;
  }

  /**
   * Whether the writer should stay one with nothing to deliver. At a question it does while it is
   * in view: a hidden tab may be frozen, and would then hold up the tab that answers.
   */
  get holdsTurn() {
    const asking = this.transcript.status === "waiting" && !document.hidden;
    return !this.closed && (this.#working || (asking && !this.outbox.commands.length));
  }

  /** Whether ending this tab's worker would lose anything. */
  get needsWorker() {
    return !!this.#writer && this.#working;
  }

  get needsModel() {
    const paused = this.transcript.status === "needs_model" && !this.due;
    return paused || this.outbox.commands.some((command) => this.#lacksModel(command));
  }

  /** Resolves when the turn is over, after a last Stop is delivered. */
  async close() {
    this.#closer.abort();
    this.changed();
    await Promise.all([this.#previous, this.#turn]);
    this.#channel?.close();
    this.#channel = undefined;
  }

  /** Closes at once, for a page that is ending its worker and may run no further task. */
  abandon() {
    this.close();
    this.#claim?.release();
  }

  /** A batch from this tab's worker. @param {string} text */
  show(text) {
    this.#channel?.postMessage(text);
    this.#hear(JSON.parse(text));
  }

  /** Reads the store, and asks the writer for what is not stored. */
  async catchUp() {
    try {
      await this.transcript.read(this.#host.database, this.key);
    } catch (error) {
      this.#fail(error, "storage");
    }
    this.loaded = true;
    this.#tell({ hello: true });
    this.changed();
  }

  /** For a new writer or worker: all that was not saved is gone with the last one. */
  async startFromStore() {
    await this.transcript.read(this.#host.database, this.key, true).catch((error) => {
      throw error instanceof ChatError ? error : new ChatError("storage", error.message);
    });
    this.transcript.draft = null;
    this.outbox.remove([...this.outbox.of("retry_save"), ...this.outbox.of("continue_unsaved")]);
    if (this.saving.status !== "ok") this.setSaving("ok");
  }

  /** @param {Saving["status"]} status */
  setSaving(status) {
    this.saving = { status, message: "" };
    this.#share();
    this.changed();
  }

  /** Python knows better than a stored head whether a model is missing. */
  noteStatus(/** @type {string} */ status, /** @type {object} */ options) {
    const { head } = this.transcript;
    this.#triedInVain = status === "needs_model" ? JSON.stringify(options) : "";
    if (head?.status === "needs_model" && status === "running") {
      this.transcript.head = { ...head, status };
    }
  }

  /** Tells every tab, since any of them may be the author. @param {import("./types.js").Problem} problem */
  report(problem) {
    this.#tell({ problem });
    this.#host.onProblem(problem);
  }

  /** @param {AbortSignal} signal Rejects with its reason. @returns {Promise<unknown>} */
  nextChange(signal) {
    signal.throwIfAborted();
    const done = new AbortController();
    return new Promise((resolve, reject) => {
      this.#changes.addEventListener("change", resolve, { signal: done.signal });
      signal.addEventListener("abort", () => reject(signal.reason), { signal: done.signal });
    }).finally(() => done.abort());
  }

  /** @param {Update[]} updates */
  changed(updates = []) {
    if (this.due && !this.#turn) {
      this.#turn = this.#takeTurn().finally(() => {
        this.#turn = this.#writer = undefined;
        this.changed();
      });
    }
    this.#changes.dispatchEvent(new Event("change"));
    if (!this.closed) this.#host.onChange(updates);
  }

  get #working() {
    return this.transcript.status === "running" || this.saving.status !== "ok";
  }

  get #mayResume() {
    const { head } = this.transcript;
    if (head?.status !== "needs_model" || !this.#host.mayHaveModel(head.model)) return false;
    return this.#triedInVain !== JSON.stringify(this.#host.options());
  }

  /** A first prompt is for the model that was chosen when it was typed. @param {Command} command */
  #lacksModel(command) {
    if (!("choice" in command) || (command.type === "send" && this.transcript.head)) return false;
    return !!command.choice && command.choice !== this.#host.options().choice?.token;
  }

  async #takeTurn() {
    const { database, site } = this.#host;
    if (database.stored) this.#claim = claimLock(lockName("turn", site, this.key), "wait");
    try {
      await Promise.race([Promise.all([this.#claim?.granted, this.#previous]), this.closing]);
      if (this.closed) return;
      this.#writer = new Writer(this, this.#host);
      await this.#writer.run();
    } catch (error) {
      this.#fail(error, "start");
    } finally {
      this.#claim?.release();
    }
  }

  /** @param {any} error @param {ChatError["code"]} code Unless the error has its own. */
  #fail(error, code) {
    this.fault = error instanceof ChatError ? error : new ChatError(code, error.message);
    this.transcript.draft = null;
  }

  /** @param {any} message A batch of updates, or a notice from another tab. */
  #hear({ version, updates, chat, deleted, hello, view, saving, problem }) {
    if (version !== 1) return;
    if (updates) this.#apply(updates);
    else if (deleted && (chat ?? this.id) === this.id && !this.closed) this.#host.onDeleted();
    else if (chat !== this.id) return;
    else if (problem) this.#host.onProblem(problem);
    else if (hello) this.#share();
    else if (view && !this.#writer) {
      this.transcript.replace(view);
      this.saving = saving;
      this.changed();
    }
  }

  /** @param {Update[]} all */
  #apply(all) {
    const updates = all.filter(({ chat }) => chat === this.id);
    let whole = true;
    for (const update of updates) {
      whole &&= this.transcript.apply(update);
      this.#writer?.note(update);
      if (update.save_error) this.saving = { status: "failed", message: update.save_error };
    }
    if (!whole) this.catchUp();
    if (updates.length) this.changed(updates);
  }

  #share() {
    if (this.#writer) this.#tell({ view: this.transcript, saving: this.saving });
  }

  /** @param {object} notice */
  #tell(notice) {
    this.#channel?.postMessage(JSON.stringify({ version: 1, chat: this.id, ...notice }));
  }
}
