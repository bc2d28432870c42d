// What the visitor has asked of a chat and Python has not yet saved.
//
// It is shared by all tabs, and whichever is the writer delivers it. So a command outlasts a
// navigation, and a follower need not know who the writer is. Delivering one twice does no harm.
import { newId } from "./notes.js";

/**
 * `choice` names the visitor's own model, which only a tab that holds it can deliver.
 * @typedef {{type: "send", text: string, page: {url: string, title: string}, choice?: string}
 *   | {type: "answer", question_id: string, answer: import("./types.js").Choice}
 *   | {type: "stop" | "out_of_time", prompt_id: string}
 *   | {type: "timed_out", call_ids: string[]}
 *   | {type: "use_model", choice?: string}
 *   | {type: "retry_save" | "continue_unsaved"}} Request
 * @typedef {Request & {id: string, at: number}} Command
 */

const HEAD_START_MS = 5000;

export class Outbox {
  /** Oldest first. @type {Command[]} */
  commands = [];
  /**
   * The ids that another tab has just added. That tab gets a head start at becoming the writer,
   * since it has the page that the visitor is looking at. @type {Set<string>}
   */
  fresh = new Set();
  /** Those that this tab has added or has seen. @type {Set<string>} */
  #known;
  #notes;
  #prefix;
  #onChange;

  /**
   * @param {import("./notes.js").Notes} notes
   * @param {string} chat
   * @param {() => void} onChange
   * @param {AbortSignal} signal
   */
  constructor(notes, chat, onChange, signal) {
    this.#notes = notes;
    this.#prefix = prefixOf(chat);
    this.#onChange = onChange;
    this.#known = new Set(notes.names(this.#prefix).map((name) => name.slice(this.#prefix.length)));
    this.#read();
    notes.watch(this.#prefix, () => this.#refresh(), signal);
  }

  /** One note each, so that two tabs never overwrite each other's. @param {Request} request */
  add(request, at = Math.max(Date.now(), (this.commands.at(-1)?.at ?? 0) + 1)) {
    const command = { id: newId(), ...request, at };
    this.#known.add(command.id);
    this.#notes.set(this.#prefix + command.id, command);
    this.#refresh();
    return command.id;
  }

  /** @param {{id: string}[]} commands */
  remove(commands) {
    for (const { id } of commands) this.#notes.delete(this.#prefix + id);
    this.#refresh();
  }

  /**
   * @template {Command["type"]} Type
   * @param {Type} type
   */
  of(type) {
    const found = this.commands.filter((command) => command.type === type);
    return /** @type {(Command & {type: Type})[]} */ (found);
  }

  #refresh() {
    this.#read();
    this.#onChange();
  }

  #read() {
    const found = this.#notes.names(this.#prefix).map((name) => this.#notes.get(name));
    this.commands = found.filter((each) => each?.id).sort((a, b) => a.at - b.at);
    for (const { id } of this.commands.filter(({ id }) => !this.#known.has(id))) {
      this.#known.add(id);
      this.fresh.add(id);
      setTimeout(() => this.fresh.delete(id) && this.#onChange(), HEAD_START_MS);
    }
  }
}

/** @type {(notes: import("./notes.js").Notes, chat?: string) => void} One chat's, or all. */
export function emptyOutbox(notes, chat) {
  for (const name of notes.names(chat ? prefixOf(chat) : "outbox ")) notes.delete(name);
}

const prefixOf = (/** @type {string} */ chat) => `outbox ${JSON.stringify(chat)} `;

/**
 * The commands that this tab can deliver now, in the order to deliver them. What ends work comes
 * first, since any other command would set that work going again.
 * @param {Command[]} commands
 * @param {(command: Command) => boolean} lacksModel
 */
export function deliverable(commands, lacksModel) {
  const blocked = commands.findIndex(lacksModel);
  /** @param {Command} command */
  function rank(command) {
    if (command.type === "retry_save" || command.type === "continue_unsaved") return 0;
    if (command.type === "timed_out") return 1;
    const ends = "prompt_id" in command && !commands.some(({ id }) => id === command.prompt_id);
    return ends ? 2 : 3;
  }
  return commands
    .filter((command, i) => blocked < 0 || i < blocked || rank(command) < 3)
    .sort((a, b) => rank(a) - rank(b));
}
