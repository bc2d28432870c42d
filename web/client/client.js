// What the widget's chat and `createAgent` have in common: one Python, the page's options, and
// the chat that is open.
import { generate } from "../local-model/site.js";
import { Database } from "./database.js";
import { BASE } from "./hint.js";
import { MemoryDatabase } from "./memory.js";
import { Notes } from "./notes.js";
import { OpenChat } from "./open-chat.js";
import { Python } from "./python.js";
import { checkOptions, declared, pageServices } from "./services.js";

const TITLE_CHARS = 200;
// How long a search waits for the encoder's download. A panel can improve its results later.
const PANEL_PATIENCE_MS = 250;
const PATIENCE_MS = 10_000;

/**
 * @typedef {import("./types.js").AgentOptions} AgentOptions
 * @typedef {import("./transcript.js").Update} Update
 */

export class Client {
  /** The latest one that does not halt the chat. @type {import("./types.js").Problem | null} */
  problem = null;
  /** @type {import("../semantic/index.js").SemanticSearch | undefined} */
  semantic;
  /** @type {import("./choice.js").StoredChoice | null} */
  choice = null;
  /** @type {import("./open-chat.js").AnyDatabase} */
  database;
  /** @type {AgentOptions} */
  #options = {};
  /** @type {Set<(updates: Update[]) => void>} */
  #listeners = new Set();
  #hasPanel = false;
  #closer = new AbortController();
  /** Aborted by `close`. */
  signal = this.#closer.signal;

  /** @param {string} site @param {string} id The chat to open. @param {boolean} stored */
  constructor(site, id, stored) {
    this.site = site;
    this.database = stored ? new Database(site) : new MemoryDatabase();
    this.notes = new Notes(site, stored ? "localStorage" : undefined);
    this.python = new Python({
      site,
      services: {
        ...pageServices(() => this.#options),
        show: (text) => this.chat.show(text),
        memory: ([method, args]) => Reflect.get(this.database, method).apply(this.database, args),
        localModel: (request, context) => generate(this.python.manifest, request, context),
        nearest: async ([question, index, wanted]) => {
          const patience = this.#hasPanel ? PANEL_PATIENCE_MS : PATIENCE_MS;
          return (await this.#loadSemantic())?.nearest(question, index, wanted, patience);
        },
        meaningArrives: () => this.#hasPanel && this.semantic?.arrives(),
      },
      inUse: () => this.chat.needsWorker,
      onChange: () => {
        if (this.python.progress.phase === "off") this.semantic?.close();
        this.#prepareSearch();
        this.changed();
      },
    });
    /** @type {OpenChat} */
    this.chat = this.#opened(id);
    // A frozen page, in the background or the back-forward cache, must not keep others waiting.
    const options = { signal: this.signal, capture: true };
    for (const type of ["pagehide", "freeze"]) {
      addEventListener(type, () => this.#suspend(), options);
    }
    for (const type of ["pageshow", "resume"]) {
      addEventListener(type, () => this.chat.closed && this.open(this.chat.id), options);
    }
  }

  /** What Python sets the agent up with. */
  get options() {
    return { ...declared(this.#options), choice: this.choice };
  }

  /** @param {(updates: Update[]) => void} listener */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** @type {(signal: AbortSignal) => Promise<void>} Also resolves when `signal` aborts. */
  nextChange(signal) {
    return new Promise((resolve) => {
      const done = () => {
        unsubscribe();
        signal.removeEventListener("abort", done);
        resolve();
      };
      const unsubscribe = this.subscribe(done);
      signal.addEventListener("abort", done);
    });
  }

  /** @param {AgentOptions} options */
  configure(options) {
    checkOptions(options);
    this.#options = options;
    this.chat.changed();
  }

  /** @param {string} id */
  open(id) {
    this.problem = null;
    this.chat = this.#opened(id, this.chat.close());
    this.changed();
  }

  /** Goes on where nothing can be stored, with the commands that were waiting. */
  useMemory() {
    const { id, outbox } = this.chat;
    const { commands } = outbox;
    outbox.remove(commands);
    this.database = new MemoryDatabase();
    this.notes = new Notes(this.site);
    this.open(id);
    for (const command of commands) this.chat.outbox.add(command);
  }

  /** @param {string} text */
  send(text) {
    // A query or a fragment can hold a token.
    const url = location.origin + location.pathname;
    const page = { url, title: document.title.slice(0, TITLE_CHARS) };
    this.problem = null;
    this.resume();
    this.semantic?.asked();
    return this.chat.outbox.add({ type: "send", text, page, choice: this.choice?.token });
  }

  panelOpened() {
    this.#hasPanel = true;
    this.#prepareSearch();
  }

  /** Whether there was a failure of Python's to try again after. */
  resume() {
    if (this.chat.fault?.code !== "start" && this.chat.fault?.code !== "crashed") return false;
    this.chat.fault = null;
    this.chat.changed();
    return true;
  }

  /** @param {string} promptId */
  stop(promptId) {
    const { outbox, fault, needsModel, transcript } = this.chat;
    const undelivered = outbox.of("send").filter(({ id }) => id === promptId);
    const stuck = undelivered.length > 0 && (fault || needsModel) && transcript.prompt !== promptId;
    if (stuck) return outbox.remove(undelivered);
    outbox.add({ type: "stop", prompt_id: promptId });
    this.resume();
  }

  retrySave() {
    if (this.chat.fault?.code === "storage") this.open(this.chat.id);
    else if (this.chat.saving.status === "failed") this.chat.outbox.add({ type: "retry_save" });
  }

  /** Calls Python's `Host`, starting it if need be. @type {(method: string, request?: object) => Promise<any>} */
  async ask(method, request) {
    const worker = await this.python.start();
    return worker.call(method, { options: this.options, ...request });
  }

  close() {
    this.#closer.abort();
    this.#suspend();
  }

  /** @param {Update[]} updates */
  changed(updates = []) {
    for (const listener of [...this.#listeners]) {
      try {
        listener(updates);
      } catch (error) {
        reportError(error);
      }
    }
  }

  /** Another tab is deleting the open chat. */
  onDeleted = () => this.close();

  #suspend() {
    this.chat.abandon();
    this.python.end();
  }

  /** @type {(id: string, previous?: Promise<void>) => OpenChat} */
  #opened(id, previous) {
    const { site, database, notes, python } = this;
    /** @type {import("./open-chat.js").Host} */
    const host = {
      site,
      database,
      notes,
      python,
      options: () => this.options,
      mayHaveModel: (model) =>
        (!!this.choice && (this.choice.id ?? model) === model) ||
        (model === "page" && !!this.#options.inference) ||
        !!python.manifest?.inference.includes(model ?? ""),
      onChange: (updates) => {
        python.touch();
        this.changed(updates);
      },
      onProblem: (problem) => {
        this.problem = problem;
        this.changed();
      },
      onDeleted: () => this.onDeleted(),
    };
    return new OpenChat(id, host, previous);
  }

  /** Once Python has had the connection, and only for an agent and a language that can use it. */
  async #prepareSearch() {
    const { manifest, progress } = this.python;
    const isDownloaded = progress.phase === "ready" || progress.loaded >= (progress.total || 1);
    if (!this.#hasPanel || !isDownloaded || manifest?.agent?.searches === false) return;
    if (progress.phase === "ready") this.ask("prepare").catch(() => {});
    const [language] = document.documentElement.lang.toLowerCase().split("-");
    if (manifest?.semantic?.languages.includes(language)) (await this.#loadSemantic())?.wake();
  }

  async #loadSemantic() {
    const entry = this.python.manifest?.semantic;
    const module = entry && (await import("../semantic/index.js").catch(console.warn));
    if (module && this.semantic?.entry.index !== entry.index) {
      this.semantic?.close();
      this.semantic = new module.SemanticSearch(entry, BASE, () => this.changed());
    }
    return this.semantic;
  }
}
