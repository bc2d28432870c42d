// The headless chat that the widget draws. types.d.ts says what each member does.
import { deleteChats, exportChats, listChats } from "./archive.js";
import { ModelChoice, toStored } from "./choice.js";
import { Client } from "./client.js";
import { Notes, newId } from "./notes.js";
import { emptyOutbox } from "./outbox.js";
import { stateOf } from "./state.js";

/** @import { Chat, ChatState, InferenceChoice } from "./types.js" */

/** @implements {Chat} */
export class SiteChat {
  #client;
  #choice;
  #tab;
  #shared;
  /** @type {ChatState | undefined} */
  #state;

  /** @param {string} site */
  constructor(site) {
    this.#tab = new Notes(site, "sessionStorage");
    this.#shared = new Notes(site, "localStorage");
    const known = [this.#tab.get("chat"), this.#shared.get("unfinished"), this.#shared.get("chat")];
    const id = known.find((each) => typeof each === "string") ?? newId();
    const client = new Client(site, id, true);
    this.#client = client;
    this.#remember(id);
    client.onDeleted = () => this.#switchTo(newId());
    client.subscribe(() => this.#changed());
    this.#choice = new ModelChoice(site, () => this.#choiceChanged(), client.signal);
    client.choice = this.#choice.current;
    client.python.prefetch().then(
      ({ inference }) => {
        // The owner has withdrawn every choice, so nothing would show a way out of this one.
        if (!inference.length && client.choice && client.choice.id !== "search") this.forget();
        client.chat.changed();
      },
      () => {}, // The first prompt tries again, and shows the error.
    );
    this.#finishSignIn();
  }

  get state() {
    this.#state ??= stateOf(this.#client);
    return this.#state;
  }

  get manifest() {
    return this.#client.python.manifest;
  }

  get closed() {
    return this.#client.signal.aborted;
  }

  /** @type {Chat["subscribe"]} */
  subscribe(listener) {
    return this.#client.subscribe(() => listener());
  }

  /** @type {Chat["onEvent"]} */
  onEvent(listener) {
    return this.#client.subscribe((updates) => {
      for (const event of updates.flatMap((update) => update.events)) listener(event);
    });
  }

  /** @type {Chat["configure"]} */
  configure(options) {
    this.#client.configure(options);
  }

  warm() {
    this.#client.python.start().catch(() => {});
  }

  panelOpened() {
    this.#client.panelOpened();
  }

  /** @type {Chat["send"]} */
  send(text) {
    this.#remember(this.state.id);
    return this.#client.send(String(text));
  }

  stop() {
    const prompt = this.#client.chat.transcript.prompt ?? this.state.pending[0]?.prompt_id;
    if (prompt && !this.state.stopping) this.#client.stop(prompt);
  }

  /** @type {Chat["answer"]} */
  answer(questionId, choice) {
    this.#client.resume();
    this.#client.chat.outbox.add({ type: "answer", question_id: questionId, answer: choice });
  }

  retry() {
    if (this.#client.resume() || this.state.busy) return;
    const last = this.state.items.findLast((item) => item.kind === "user");
    if (last) this.send(last.text);
  }

  dismissError() {
    this.#client.problem = null;
    this.#client.changed();
  }

  retrySave() {
    this.#client.retrySave();
  }

  continueUnsaved() {
    const { fault, saving, outbox } = this.#client.chat;
    if (fault?.code === "storage") this.#client.useMemory();
    else if (saving.status === "failed") outbox.add({ type: "continue_unsaved" });
  }

  newChat() {
    const { outbox, transcript } = this.#client.chat;
    const unsaved = outbox.of("send");
    outbox.remove(unsaved);
    // Python may have been given these, and be saving them now.
    if (this.state.runtime.phase === "ready") for (const { id } of unsaved) this.#client.stop(id);
    for (const { prompt_id } of transcript.head?.queue ?? []) this.#client.stop(prompt_id);
    if (transcript.prompt) this.#client.stop(transcript.prompt);
    this.#switchTo(newId());
  }

  /** @type {Chat["open"]} */
  open(id) {
    if (id === this.state.id) return;
    // A chat that Python has never saved is in no list, so its question could not be found again.
    const { outbox } = this.#client.chat;
    const { loaded, head, runtime } = this.state;
    const unsent = loaded && !head && runtime.phase !== "ready" ? outbox.of("send") : [];
    outbox.remove(unsent);
    this.#switchTo(id);
    if (!unsent.length) return;
    const text = unsent.map((command) => command.text).join("\n\n");
    const message = "You left the new chat before your question was sent. Send it again.";
    this.#client.problem = { code: "refused", message, text };
    this.#client.changed();
  }

  /** @param {string} id */
  #switchTo(id) {
    this.#hint(false);
    this.#remember(id);
    this.#client.open(id);
  }

  list() {
    return listChats(this.#client.database);
  }

  /** @param {string} [id] Without one, all. */
  async delete(id) {
    const { database, notes, site } = this.#client;
    if ((id ?? this.state.id) === this.state.id) this.#switchTo(newId());
    emptyOutbox(notes, id);
    if (!id || this.#shared.get("unfinished") === id) this.#shared.delete("unfinished");
    await deleteChats(database, site, id);
  }

  deleteAll() {
    return this.delete();
  }

  /** @type {Chat["export"]} */
  export(id) {
    return exportChats(this.#client.database, this.#client.site, id);
  }

  /** It holds from now on, so no prompt typed during the check goes elsewhere. @param {InferenceChoice} wanted */
  async choose(wanted) {
    const client = this.#client;
    const [before, choice] = [this.#choice.current, toStored(wanted)];
    const { outbox } = client.chat;
    this.#setChoice(choice);
    outbox.remove(outbox.of("use_model"));
    // Ahead of the prompts that are waiting, which are now meant for this model.
    const waiting = outbox.of("send");
    const at = (waiting[0]?.at ?? Date.now()) - 1;
    if (this.state.head || !this.state.loaded || waiting.length) {
      outbox.add({ type: "use_model", choice: choice?.token }, at);
    }
    for (const command of waiting) outbox.add({ ...command, choice: choice?.token }, command.at);
    client.resume();
    if (!choice) return;
    const { id, refusal } = await client.ask("check");
    if (this.#choice.current?.token !== choice.token) return;
    if (!refusal) return this.#setChoice({ ...choice, id });
    outbox.remove(outbox.of("use_model"));
    this.#setChoice(before);
    throw new Error(refusal);
  }

  /** @type {Chat["signIn"]} */
  signIn(choice) {
    return this.#choice.beginSignIn(choice);
  }

  forget() {
    this.#choice.set(null);
    this.#choiceChanged();
  }

  acceptSemantic() {
    this.#client.semantic?.accept();
  }

  declineSemantic() {
    this.#client.semantic?.decline();
  }

  close() {
    this.#client.close();
  }

  #changed() {
    this.#state = undefined;
    const { loaded, fault, transcript, outbox } = this.#client.chat;
    if (!loaded) return;
    const code = fault?.code;
    const unreadable = fault && (code === "damaged" || code === "newer");
    const unsent = outbox.of("send");
    if (unreadable && unsent.length) {
      const text = unsent.map((command) => command.text).join("\n\n");
      this.#client.problem = { code, message: fault.message, text };
      outbox.remove(unsent);
    }
    const work = transcript.status !== "idle" || outbox.commands.length > 0;
    this.#hint(work && !unreadable && this.#client.database.stored);
  }

  /** What `isUnfinished` reads. @param {boolean} unfinished */
  #hint(unfinished) {
    const { id } = this.#client.chat;
    const hinted = this.#shared.get("unfinished");
    if (unfinished && hinted !== id) this.#shared.set("unfinished", id);
    if (!unfinished && hinted === id) this.#shared.delete("unfinished");
  }

  /** A tab keeps to its chat, and a new tab opens the latest. @param {string} id */
  #remember(id) {
    this.#tab.set("chat", id);
    this.#shared.set("chat", id);
  }

  /** @param {import("./choice.js").StoredChoice | null} choice */
  #setChoice(choice) {
    this.#choice.set(choice);
    this.#client.choice = this.#choice.current;
    this.#client.chat.changed();
  }

  #choiceChanged() {
    const client = this.#client;
    const before = client.choice;
    client.choice = this.#choice.current;
    // Only ending the worker takes a key out of its memory, and out of a run that is under way.
    if (before && before.token !== client.choice?.token) client.python.end();
    client.chat.changed();
  }

  async #finishSignIn() {
    try {
      const choice = await this.#choice.finishSignIn();
      if (choice) await this.choose(choice);
    } catch (error) {
      this.#client.problem = { code: "sign_in", message: /** @type {Error} */ (error).message };
      this.#client.changed();
    }
  }
}
