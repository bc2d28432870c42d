// Small values in Web Storage, which is synchronous, so a navigation cannot cut a write short.
import { storageKey } from "./hint.js";

export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

/** Where storage is full or blocked, values last as long as the page. */
export class Notes {
  #prefix;
  /** @type {Storage | undefined} */
  #area;
  /** @type {Map<string, string>} */
  #memory = new Map();

  /** @param {string} site @param {"localStorage" | "sessionStorage"} area */
  constructor(site, area) {
    this.#prefix = storageKey(site, "");
    try {
      this.#area = globalThis[area];
    } catch {}
  }

  /** Whether all that was set will outlast the page. */
  get last() {
    return !this.#memory.size;
  }

  /** @type {(name: string) => any} Null if it is missing or damaged. */
  get(name) {
    try {
      return JSON.parse(this.#memory.get(name) ?? this.#area?.getItem(this.#prefix + name) ?? "");
    } catch {
      return null;
    }
  }

  /** @type {(name: string, value: unknown) => void} */
  set(name, value) {
    const text = JSON.stringify(value);
    this.#memory.set(name, text);
    try {
      this.#area?.setItem(this.#prefix + name, text);
      if (this.#area) this.#memory.delete(name);
    } catch {}
  }

  /** @param {string} name */
  delete(name) {
    this.#memory.delete(name);
    this.#area?.removeItem(this.#prefix + name);
  }

  /** @param {string} start */
  names(start) {
    const stored = Object.keys(this.#area ?? {})
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => key.slice(this.#prefix.length));
    const all = new Set([...stored, ...this.#memory.keys()]);
    return [...all].filter((name) => name.startsWith(start));
  }

  /**
   * Tells when another tab changes a note whose name begins with `start`.
   * @type {(start: string, signal: AbortSignal, listener: () => void) => void}
   */
  watch(start, signal, listener) {
    /** @param {StorageEvent} event Its key is null when all was cleared. */
    const changed = ({ key, storageArea }) => {
      if (storageArea === this.#area && (key?.startsWith(this.#prefix + start) ?? true)) listener();
    };
    addEventListener("storage", changed, { signal });
  }
}
