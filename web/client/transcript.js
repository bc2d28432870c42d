// What a page shows of one chat: the head and items that Python stored, and the answer on its way.

/**
 * @typedef {import("./types.js").Head} Head
 * @typedef {import("./types.js").Item} Item
 * @typedef {import("../pagehand.d.ts").RunEvent} RunEvent
 * @typedef {object} Update
 * @property {string} chat
 * @property {RunEvent[]} events
 * @property {Item[]} items
 * @property {Head | null} head
 * @property {string | null} save_error
 * @property {number | null} [seconds_left]
 * @property {RunEvent | null} [result]
 */

/** Something that the visitor should read. "storage" means that the store cannot be used at all. */
export class ChatError extends Error {
  /** @param {import("./types.js").Problem["code"] | "storage"} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

const ENDS_DRAFT = ["request_started", "response_received", "request_failed", "run_ended"];

export class Transcript {
  /** @type {Head | null} */
  head = null;
  /** @type {Item[]} */
  items = [];
  /** @type {import("./types.js").ChatState["draft"]} */
  draft = null;

  get position() {
    return this.head?.position ?? 0;
  }

  get status() {
    return this.head?.status ?? "idle";
  }

  /** The prompt whose run is unfinished. */
  get prompt() {
    if (this.status === "idle") return undefined;
    return this.items.findLast((item) => item.kind === "user")?.prompt_id;
  }

  /**
   * Catches up with the store. With `exact` it also goes back, past steps that were never saved.
   * @param {import("./open-chat.js").AnyDatabase} database
   * @param {import("./database.js").Key} key
   */
  async read(database, key, exact = false) {
    const isNews = (/** @type {Head | null} */ head) =>
      (head?.position ?? 0) > this.position || (exact && head?.updated !== this.head?.updated);
    const text = await database.head(key);
    const head = text === undefined ? null : parseHead(text);
    if (!isNews(head)) return;
    // Read after the head, these are at least as new, and updates to them can be applied again.
    const items = (await database.items(key)).map(parseItem);
    if (isNews(head)) this.replace({ head, items, draft: null });
  }

  /** @param {Pick<Transcript, "head" | "items" | "draft">} view */
  replace({ head, items, draft }) {
    const same = (/** @type {Item} */ item) =>
      JSON.stringify(item) === JSON.stringify(this.items[item.n]);
    this.items = items.map((item) => (same(item) ? this.items[item.n] : item));
    this.head = head;
    this.draft = draft;
  }

  /** False if steps before this one were missed. @param {Update} update */
  apply({ head, items, events }) {
    if (head && head.position > this.position + 1) return false;
    if (head && head.position > this.position) {
      this.head = head;
      if (items.length) this.items = [...this.items];
      for (const item of items) this.items[item.n] = item;
    }
    for (const event of events) {
      if (event.run) continue;
      if (event.type === "text_delta" || event.type === "reasoning_delta") {
        const draft = { text: "", reasoning: "", ...this.draft };
        draft[event.type === "text_delta" ? "text" : "reasoning"] += event.text;
        this.draft = draft;
      } else if (ENDS_DRAFT.includes(event.type)) this.draft = null;
    }
    return true;
  }
}

/** @type {(text: string) => Head} Throws a `ChatError`. */
export function parseHead(text) {
  const head = parse(text);
  if (head.version > 1) {
    const message = "A newer version of Pagehand saved this chat. Reload, or start a new chat.";
    throw new ChatError("newer", message);
  }
  const lists = [head.queue, head.questions].every(Array.isArray);
  const texts = [head.id, head.title, head.status].every((each) => typeof each === "string");
  if (head.version !== 1 || !(head.position > 0) || !lists || !texts) throw damaged();
  return head;
}

const TEXT_FIELDS = new Map([
  ["user", ["text", "prompt_id"]],
  ["assistant", ["text", "reasoning"]],
  ["tool", ["call_id", "name", "arguments", "state", "result"]],
  ["ending", ["cause", "message"]],
]);

/** @type {(text: string, n: number) => Item} */
function parseItem(text, n) {
  const item = parse(text);
  const whole = TEXT_FIELDS.get(item.kind)?.every((name) => typeof item[name] === "string");
  if (item.n !== n || !whole || (item.kind === "tool" && !Array.isArray(item.sources))) {
    throw damaged();
  }
  return item;
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    throw damaged();
  }
}

const damaged = () =>
  new ChatError(
    "damaged",
    "This chat's saved data is damaged and was left as it is. Start a new chat.",
  );
