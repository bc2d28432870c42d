// Every decision that the page makes about its chats: a state and an input in, and the next state
// with its effects out. It does no IO. driver.js carries the effects out, and feeds back results.
//
// What the visitor asks waits in a chat's outbox, which all tabs share, until Python has saved it.
// A tab claims the chat's turn whenever there is work, and delivers the outbox until the chat is at
// rest. So a command outlasts a navigation, and when a writer closes the next in line takes over.
import { applied, positionOf, promptsOf, statusOf } from "./view.js";

/** @import { Command, Input, Notice, OpenChat, Posted, Problem, Tab } from "./types.js" */

const MOST_CRASHES = 3;
const OFF = /** @type {const} */ ({ phase: "off", loaded: 0, total: 0 });
const LEFT = "You left the new chat before your question was sent. Send it again.";

/** @type {(name: string) => Tab} The first input must be "open". */
export function newTab(name) {
  const nothing = { count: 0, chats: [], shown: "", choice: null, problem: null, effects: [] };
  return { ...nothing, name, now: 0, page: "visible", python: OFF, probing: false };
}

/** @type {(before: Tab, input: Input, now: number) => Tab} The functions below change the copy. */
export function step(before, input, now) {
  /** @type {Tab} */
  const tab = { ...before, chats: before.chats.map((chat) => ({ ...chat })), now, effects: [] };
  const chat = find(tab, "chat" in input ? input.chat : tab.shown);
  if (input.type === "open") open(tab, chat, input);
  else if (chat) take(tab, chat, input);
  for (const each of tab.chats) settle(tab, each);
  tab.chats = tab.chats.filter((each) => isNeeded(tab, each));
  if (!tab.probing && tab.chats.some((each) => !each.saveError && (each.alarm || mustStop(each)))) {
    tab.probing = true;
    tab.effects.push({ type: "probe" });
  }
  return tab;
}

/** @type {(tab: Tab, id: string) => OpenChat | undefined} */
export const find = (tab, id) => tab.chats.find((chat) => chat.id === id);

/** @type {(tab: Tab, chat: OpenChat, input: Input) => unknown} `chat` is the input's, or the shown. */
function take(tab, chat, input) {
  switch (input.type) {
    case "post":
      if (input.command.type === "send") tab.problem = null;
      carryOn(chat);
      return post(tab, chat, input.command, input.id);
    case "retry": {
      const last = chat.items.findLast((item) => item.kind === "user");
      if (carryOn(chat) || promptsOf(chat).length || !last) return;
      if (chat.items.at(-1)?.kind === "ending") return post(tab, chat, { type: "retry" });
      return post(tab, chat, { type: "send", text: last.text, page: input.page });
    }
    case "stop": {
      const prompt_id = input.prompt_id ?? promptsOf(chat)[0];
      const unsent = chat.outbox.filter(({ id }) => id === prompt_id);
      if (chat.fault && unsent.length && prompt_id !== chat.head?.prompt_id) {
        return unpost(tab, chat, unsent);
      }
      carryOn(chat);
      return prompt_id && post(tab, chat, { type: "stop", prompt_id });
    }
    case "new_chat":
      if (chat.turn !== "calling") unpost(tab, chat, posted(chat, "send"));
      // The queue first, or its next prompt would start.
      for (const prompt_id of promptsOf(chat).reverse()) {
        post(tab, chat, { type: "leave", prompt_id });
      }
      carryOn(chat);
      return show(tab, newId(tab), !!chat.records);
    case "chose":
      tab.choice = input.choice;
      if (!input.moves) return forgetLack(tab);
      for (const waiting of posted(chat, "send")) {
        post(tab, chat, { ...waiting, choice: input.choice }, waiting.id);
      }
      carryOn(chat);
      return post(tab, chat, { type: "use_model", choice: input.choice });
    case "configured":
      return forgetLack(tab);
    case "problem":
      tab.problem = input.problem;
      return;
    case "retry_save":
      if (chat.fault?.code !== "storage") {
        return chat.saveError && post(tab, chat, { type: "retry_save" });
      }
      chat.fault = null;
      return read(tab, chat);
    case "continue_unsaved":
      if (chat.records || !(chat.saveError || chat.fault?.code === "storage")) return;
      // Whoever opens the stored chat next must not do again what this tab goes on to do.
      for (const prompt_id of promptsOf(chat)) {
        const command = stamped(tab, chat, { type: "stop", prompt_id });
        tab.effects.push({ type: "post", chat: chat.id, command });
      }
      return tab.effects.push({ type: "copy", chat: chat.id });
    case "copied":
      return chat.records || fork(tab, chat, input);
    case "page":
      if (input.page === "asleep") endPython(tab);
      for (const each of tab.chats) {
        // A frozen page must not keep others waiting, and hears nothing meanwhile.
        if (input.page === "asleep") release(tab, each);
        else if (tab.page === "asleep") read(tab, each);
      }
      tab.page = input.page;
      return;
    case "deleted":
      for (const each of tab.chats.filter(({ id }) => id === (input.only ?? id)))
        discard(tab, each);
      return find(tab, tab.shown) ?? show(tab, newId(tab), !!chat.records);
    case "python":
      return pythonChanged(tab, input.python, input.fault);
    case "probed":
      tab.probing = false;
      return input.responds || endIfOverdue(tab, input.began);
    case "show":
      return showUpdates(tab, input);
    case "replied":
      return replied(tab, chat, input.reply);
    case "failed":
      if (!chat.loaded) chat.outbox = input.outbox;
      return halt(tab, chat, input.fault);
    default:
      return chat.records || takeShared(tab, chat, input);
  }
}

/** @type {(tab: Tab, chat: OpenChat, input: Input) => unknown} News of a stored chat. */
function takeShared(tab, chat, input) {
  switch (input.type) {
    case "outbox":
      if (input.outbox.some(({ id }) => !chat.outbox.some((known) => known.id === id))) {
        chat.yielding = true;
        tab.effects.push({ type: "yield", chat: chat.id });
      }
      return Object.assign(chat, { outbox: input.outbox });
    case "yielded":
      return Object.assign(chat, { yielding: false });
    case "read":
      if (input.view && positionOf(input.view) > positionOf(chat)) {
        Object.assign(chat, input.view, { draft: null });
      }
      tell(tab, chat, { type: "hello", chat: chat.id });
      return Object.assign(chat, { loaded: true, outbox: input.outbox });
    case "granted":
      if (chat.turn !== "claiming") return;
      // All that was not saved is gone with the last writer.
      Object.assign(chat, input.view, { outbox: input.outbox, draft: null, saveError: "" });
      tellDraft(tab, chat);
      return isDue(tab, chat) ? Object.assign(chat, { turn: "holding" }) : release(tab, chat);
    case "hello":
      return isWriter(chat) && tellDraft(tab, chat);
    case "draft":
      if (input.position > positionOf(chat)) return read(tab, chat);
      return (
        isWriter(chat) || Object.assign(chat, { draft: input.draft, saveError: input.saveError })
      );
    case "refused":
      return chat.id === tab.shown && Object.assign(tab, { problem: input.problem });
  }
}

/** @type {(tab: Tab, chat: OpenChat) => void} Does all that follows from a chat's state. */
function settle(tab, chat) {
  const [isShown, status] = [chat.id === tab.shown, statusOf(chat)];
  // A chat that is in view here has not been left, whatever another tab did.
  if (isShown) unpost(tab, chat, posted(chat, "leave"));
  const isUnreadable = chat.fault?.code === "damaged" || chat.fault?.code === "newer";
  if (chat.fault && isUnreadable) handBack(tab, chat, posted(chat, "send"), chat.fault);

  if (chat.turn === "none" && isDue(tab, chat)) {
    chat.turn = chat.records ? "holding" : "claiming";
    if (!chat.records) read(tab, chat, "claim");
  }
  if (chat.turn === "holding") {
    const { outbox } = chat;
    // Python leaves a command that has to wait. It is offered again once something has changed.
    const offer = JSON.stringify([status, ...outbox.map(({ id }) => id)]);
    // A hidden tab may be frozen, and would then hold up the tab that answers the question.
    const isAsking = status === "waiting" && isShown && tab.page === "visible";
    if (chat.offered && (offer === chat.offered || !outbox.length)) {
      if (status !== "running" && !chat.saveError && !isAsking) release(tab, chat);
    } else if (tab.python.phase === "ready") {
      if (!chat.offered) chat.first = outbox.map(({ id }) => id);
      Object.assign(chat, { turn: "calling", offered: offer });
      tab.effects.push({ type: "deliver", address: addressOf(chat), commands: outbox });
    } else if (tab.python.phase === "off") tab.effects.push({ type: "start" });
  }

  const hasWork = chat.outbox.length > 0 || status === "running" || (isShown && status !== "idle");
  const unfinished = hasWork && !isUnreadable;
  if (chat.loaded && !chat.records && unfinished !== chat.unfinished) {
    chat.unfinished = unfinished;
    tab.effects.push({ type: "hint", chat: chat.id, unfinished });
  }
}

/** @type {(tab: Tab, chat: OpenChat) => boolean} Whether the chat needs a writer. */
export function isDue(tab, chat) {
  if (!chat.loaded || chat.fault || tab.page === "asleep") return false;
  if (statusOf(chat) === "running" || (chat.outbox.length && !chat.yielding)) return true;
  // Only Python knows whether a paused chat's model is here. It is not started on the off chance.
  const isWorthAsking = tab.python.phase === "ready" || tab.choice?.id === chat.head?.model;
  return statusOf(chat) === "needs_model" && !chat.lacksModel && isWorthAsking;
}

/** @type {(tab: Tab, chat: OpenChat) => boolean} */
function isNeeded(tab, chat) {
  const hasWork = !chat.loaded || chat.turn !== "none" || (chat.unfinished && !chat.fault);
  return chat.id === tab.shown || !!hasWork || !!chat.records?.length;
}

/** @type {(tab: Tab, left: OpenChat | undefined, input: Input & {type: "open"}) => void} */
function open(tab, left, { id, unsaved = false, unfinished = [] }) {
  if (left?.id === id) return;
  show(tab, id, unsaved);
  for (const other of unfinished) follow(tab, other, false);
  // A chat that Python has never saved is in no list, so its question could not be found again.
  if (left && !left.head && left.loaded && tab.python.phase !== "ready") {
    handBack(tab, left, posted(left, "send"), { code: "refused", message: LEFT });
  }
}

/** @type {(tab: Tab, id: string, unsaved: boolean) => OpenChat} */
function show(tab, id, unsaved) {
  Object.assign(tab, { shown: id, problem: null });
  return follow(tab, id, unsaved);
}

/** @type {(tab: Tab, id: string, unsaved: boolean) => OpenChat} */
function follow(tab, id, unsaved) {
  const known = find(tab, id);
  if (known) return known;
  const view = { id, head: null, items: [], draft: null, outbox: [], saveError: "", fault: null };
  const turn = {
    offered: "",
    first: [],
    alarm: null,
    crashes: 0,
    yielding: false,
    lacksModel: false,
  };
  /** @type {OpenChat} */
  const chat = { ...view, ...turn, turn: "none", loaded: unsaved, records: unsaved ? [] : null };
  tab.chats.push(chat);
  read(tab, chat);
  return chat;
}

/** @type {(tab: Tab, chat: OpenChat, input: Input & {type: "copied"}) => void} */
function fork(tab, chat, { copy, notesLast }) {
  const { outbox } = chat;
  if (!copy) {
    discard(tab, chat);
    show(tab, newId(tab), true).outbox = outbox.filter(({ type }) => type === "send");
    return;
  }
  unpost(tab, chat, outbox);
  tab.effects.push({ type: "unlock", chat: chat.id });
  if (chat.turn === "claiming") chat.turn = "none";
  Object.assign(chat, copy, { fault: null, saveError: "", yielding: false });
  // Where the stored chat could not be told to stop, its runs end here instead.
  for (const prompt_id of notesLast ? [] : promptsOf(chat)) {
    post(tab, chat, { type: "stop", prompt_id });
  }
  chat.outbox = [...outbox, ...chat.outbox];
  post(tab, chat, { type: "retry_save" });
}

/** @type {(tab: Tab, chat: OpenChat) => void} */
function discard(tab, chat) {
  // A sync tool would keep Python from closing the chat.
  const runsTool = chat.items.some((item) => item.kind === "tool" && item.state === "running");
  if (isWriter(chat) && runsTool) endPython(tab);
  release(tab, chat);
  unpost(tab, chat, chat.outbox);
  tab.effects.push({ type: "hint", chat: chat.id, unfinished: false });
  tab.chats = tab.chats.filter((each) => each !== chat);
}

/** @type {(tab: Tab, input: Input & {type: "show"}) => void} */
function showUpdates(tab, { updates, own }) {
  const shared = updates.filter((update) => find(tab, update.chat)?.records === null);
  if (own && shared.length) {
    tab.effects.push({ type: "tell", notice: { type: "show", updates: shared } });
  }
  for (const update of own ? updates : shared) {
    const chat = find(tab, update.chat);
    if (!chat) continue;
    const { head, alarm } = update;
    if (head && head.position > positionOf(chat) + 1) read(tab, chat);
    else Object.assign(chat, applied(chat, update));
    if (head && own && isWriter(chat)) {
      chat.alarm = alarm ? { at: tab.now + alarm.seconds * 1000, command: alarm.command } : null;
    }
    if (chat.id === tab.shown) tab.effects.push({ type: "publish", update });
  }
}

/** @type {(tab: Tab, chat: OpenChat, reply: import("../messages.d.ts").Delivered) => void} */
function replied(tab, chat, { done, position, status }) {
  if (chat.turn !== "calling") return;
  Object.assign(chat, { turn: "holding", lacksModel: status === "needs_model" });
  // A worker that was ending may have saved a step that nobody was told of.
  if (position > positionOf(chat)) read(tab, chat);
  if (chat.head?.status === "needs_model" && status === "running") {
    chat.head = { ...chat.head, status };
  }
  // Any command but a prompt is refused only for having been overtaken.
  const refused = posted(chat, "send").filter(({ id }) => done[id]);
  const problem = handBack(tab, chat, refused, {
    code: "refused",
    message: done[refused[0]?.id] ?? "",
  });
  if (problem) tell(tab, chat, { type: "refused", chat: chat.id, problem });
  unpost(
    tab,
    chat,
    chat.outbox.filter(({ id }) => id in done),
  );
}

/** @type {(tab: Tab, python: Tab["python"], fault?: Problem) => void} */
function pythonChanged(tab, python, fault) {
  tab.python = python;
  if (python.phase === "ready") forgetLack(tab);
  // Each chat's next writer recovers from its log.
  for (const chat of python.phase === "off" ? tab.chats.filter(isWriter) : []) {
    const isFinal = fault && (fault.code !== "crashed" || ++chat.crashes >= MOST_CRASHES);
    if (isFinal) halt(tab, chat, fault);
    else release(tab, chat);
  }
}

/** @param {Tab} tab */
function endPython(tab) {
  tab.effects.push({ type: "end" });
  pythonChanged(tab, OFF);
}

/** @type {(tab: Tab, began: number) => void} For a worker that has not responded since `began`. */
function endIfOverdue(tab, began) {
  const late = tab.chats.filter(({ alarm }) => alarm && alarm.at <= began);
  // In the outbox, so that not even a reload starts that work again.
  for (const chat of late) if (chat.alarm) post(tab, chat, chat.alarm.command);
  if (late.length || tab.chats.some(mustStop)) endPython(tab);
}

/** @param {OpenChat} chat The first commands reach Python before any work, so never find it stuck. */
const mustStop = (chat) =>
  !!chat.offered && posted(chat, "stop").some(({ id }) => !chat.first.includes(id));

/** @param {OpenChat} chat */
export const isWriter = (chat) => chat.turn === "holding" || chat.turn === "calling";

/** @type {(tab: Tab, chat: OpenChat) => void} */
function release(tab, chat) {
  if (chat.offered) tab.effects.push({ type: "close", chat: chat.id });
  if (chat.turn !== "none") tab.effects.push({ type: "unlock", chat: chat.id });
  if (isWriter(chat)) Object.assign(chat, { draft: null, saveError: "" });
  if (statusOf(chat) === "idle" && !chat.outbox.length) chat.crashes = 0;
  Object.assign(chat, { turn: "none", offered: "", alarm: null });
}

/** @type {(tab: Tab, chat: OpenChat, fault: Problem) => void} */
function halt(tab, chat, fault) {
  release(tab, chat);
  Object.assign(chat, { fault, loaded: true });
}

/** @param {OpenChat} chat @returns {boolean} whether a failure of Python's had halted it */
function carryOn(chat) {
  if (chat.fault?.code !== "start" && chat.fault?.code !== "crashed") return false;
  Object.assign(chat, { fault: null, crashes: 0 });
  return true;
}

/** @param {Tab} tab */
function forgetLack(tab) {
  for (const chat of tab.chats) chat.lacksModel = false;
}

/** @type {(tab: Tab, chat: OpenChat, type?: "read" | "claim") => void} */
function read(tab, chat, type = "read") {
  if (!chat.records) tab.effects.push({ type, chat: chat.id, position: positionOf(chat) });
}

/** @type {(tab: Tab, chat: OpenChat, notice: Notice) => void} */
function tell(tab, chat, notice) {
  if (!chat.records) tab.effects.push({ type: "tell", notice });
}

/** @type {(tab: Tab, chat: OpenChat) => void} Followers can read all else from the store. */
function tellDraft(tab, chat) {
  const { id, draft, saveError } = chat;
  tell(tab, chat, { type: "draft", chat: id, position: positionOf(chat), draft, saveError });
}

/** @param {OpenChat} chat */
export const addressOf = (chat) => ({
  id: chat.id,
  position: positionOf(chat),
  records: chat.records,
});

/** @param {Tab} tab */
const newId = (tab) => `${tab.name}${++tab.count}`;

/** @type {<T extends Command["type"]>(chat: OpenChat, type: T) => (Posted & {type: T})[]} */
export const posted = (chat, type) =>
  /** @type {any} */ (chat.outbox.filter((each) => each.type === type));

/** @type {(tab: Tab, chat: OpenChat, command: Command, id?: string) => Posted} */
function stamped(tab, chat, command, id = newId(tab)) {
  return { at: Math.max(tab.now, (chat.outbox.at(-1)?.at ?? 0) + 1), ...command, id };
}

/** @type {(tab: Tab, chat: OpenChat, command: Command, id?: string) => void} Adds or replaces. */
function post(tab, chat, given, id) {
  const command = stamped(tab, chat, given, id);
  const others = chat.outbox.filter((each) => each.id !== command.id);
  Object.assign(chat, {
    outbox: [...others, command].sort((a, b) => a.at - b.at),
    yielding: false,
  });
  if (!chat.records) tab.effects.push({ type: "post", chat: chat.id, command });
}

/** @type {(tab: Tab, chat: OpenChat, commands: Posted[]) => void} */
function unpost(tab, chat, commands) {
  chat.outbox = chat.outbox.filter((each) => !commands.includes(each));
  for (const command of chat.records ? [] : commands) {
    tab.effects.push({ type: "unpost", chat: chat.id, command });
  }
}

/** @type {(tab: Tab, chat: OpenChat, prompts: (Posted & {type: "send"})[], why: Problem) => Problem | null} */
function handBack(tab, chat, prompts, why) {
  if (!prompts.length) return null;
  unpost(tab, chat, prompts);
  const [ids, texts] = [prompts.map(({ id }) => id), prompts.map(({ text }) => text)];
  tab.problem = { ...why, ids, text: texts.join("\n\n") };
  return tab.problem;
}
