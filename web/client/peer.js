// Calls between the page and the worker, in both directions. Replies are matched by id, and
// errors travel as data.

/** A page that stays open over a redeploy may meet a worker that speaks another. */
export const PROTOCOL = 1;

/**
 * @typedef {{signal: AbortSignal, emit: (chunk: unknown) => void}} CallContext
 * @typedef {Record<string, (args: any, context: CallContext) => unknown>} Handlers
 * @typedef {{signal?: AbortSignal, onChunk?: (chunk: any) => void}} CallOptions
 */

/** @param {any} error */
export function describe(error) {
  const name = String(error?.name ?? "Error");
  return { name, message: String(error?.message ?? error) || name };
}

export class Peer {
  #port;
  #handlers;
  #nextId = 1;
  /** @type {Map<number, {resolve: Function, reject: Function, onChunk?: Function}>} */
  #asked = new Map();
  /** @type {Map<number, AbortController>} */
  #serving = new Map();
  /** @type {Error | undefined} */
  #closed;

  /** @param {any} port A worker, or a worker's global scope. @param {Handlers} handlers */
  constructor(port, handlers) {
    this.#port = port;
    this.#handlers = handlers;
    port.onmessage = (/** @type {MessageEvent} */ { data }) => this.#closed ?? this.#receive(data);
  }

  get waiting() {
    return this.#asked.size > 0;
  }

  /** @type {(method: string, args?: unknown, options?: CallOptions) => Promise<any>} */
  call(method, args, { signal, onChunk } = {}) {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw this.#closed;
      const id = this.#nextId++;
      this.#port.postMessage({ type: "call", id, method, args });
      this.#asked.set(id, { resolve, reject, onChunk });
      signal?.addEventListener("abort", () => {
        if (this.#asked.delete(id)) this.#port.postMessage({ type: "abort", id });
        reject(signal.reason);
      });
    });
  }

  /** A function that calls `method` and wants no reply. @param {string} method */
  notifier(method) {
    return (/** @type {unknown} */ args = null) =>
      this.#port.postMessage({ type: "notice", method, args });
  }

  /** Rejects our calls, now and later, and aborts the other side's. @param {Error} error */
  close(error) {
    this.#closed ??= error;
    for (const { reject } of this.#asked.values()) reject(error);
    for (const controller of this.#serving.values()) controller.abort();
    this.#asked.clear();
  }

  /** @param {any} message */
  #receive({ type, id, method, args, value, error }) {
    const asked = this.#asked.get(id);
    if (type === "call") this.#serve(id, method, args);
    else if (type === "notice") /** @type {Function} */ (this.#handlers[method])(args);
    else if (type === "abort") this.#serving.get(id)?.abort();
    else if (type === "chunk") asked?.onChunk?.(value);
    else if (asked && this.#asked.delete(id)) {
      if (error) asked.reject(Object.assign(new Error(), error));
      else asked.resolve(value);
    }
  }

  /** @type {(id: number, method: string, args: unknown) => Promise<void>} */
  async #serve(id, method, args) {
    const controller = new AbortController();
    this.#serving.set(id, controller);
    const emit = (/** @type {unknown} */ value) =>
      this.#port.postMessage({ type: "chunk", id, value });
    try {
      const value = await this.#handlers[method](args, { signal: controller.signal, emit });
      this.#port.postMessage({ type: "reply", id, value });
    } catch (error) {
      this.#port.postMessage({ type: "reply", id, error: describe(error) });
    } finally {
      this.#serving.delete(id);
    }
  }
}
