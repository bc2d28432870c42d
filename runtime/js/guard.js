// Holds the worker's requests to an allow-list of origins, and keeps cookies off them.
// It confines what a model can make a tool do. It is no sandbox for the owner's own code.

/** These send cookies, follow redirects unseen, or start code that this guard does not cover. */
const CLOSED = [
  "WebSocket",
  "WebSocketStream",
  "WebTransport",
  "EventSource",
  "Worker",
  "SharedWorker",
  "importScripts",
  "FontFace",
  "Notification",
  "Cache.add",
  "Cache.addAll",
  "ServiceWorkerContainer.register",
  "ServiceWorkerRegistration.showNotification",
  "BackgroundFetchManager.fetch",
];

/**
 * @param {string[]} origins
 * @returns {{allowOrigin: (url: string) => void, guarded: (open: typeof fetch) => typeof fetch}}
 *   The first adds to the list, and the second holds another way of fetching to it.
 */
export function guardNetwork(origins) {
  const allowed = new Set(origins.map((origin) => new URL(origin).origin));

  /** @param {string | URL} address */
  function refusal(address) {
    const url = new URL(address, location.href);
    if (url.protocol === "data:" || url.protocol === "blob:") return null;
    if (url.origin !== "null" && allowed.has(url.origin)) return null;
    return new TypeError(
      `${url.protocol}//${url.host} is not among this agent's origins. ` +
        "Add it to Agent(origins=[...]).",
    );
  }

  replace(globalThis, "fetch", guardedFetch(fetch, refusal));
  replace(globalThis, "XMLHttpRequest", guardedXHR(XMLHttpRequest, refusal));
  CLOSED.forEach(close);
  // On an isolated page, urllib3 and pyodide-http would start a worker as soon as they are imported.
  Object.defineProperty(globalThis, "crossOriginIsolated", { value: false });
  return {
    allowOrigin: (url) => void allowed.add(new URL(url).origin),
    guarded: (open) => guardedFetch(open, refusal),
  };
}

/** @typedef {(url: string | URL) => TypeError | null} Refusal */

/**
 * @param {typeof fetch} open
 * @param {Refusal} refusal
 * @returns {typeof fetch}
 */
function guardedFetch(open, refusal) {
  return async (input, init) => {
    const request = new Request(input, init);
    const refused = refusal(request.url);
    if (refused) throw refused;
    // The signal is passed on directly: through `request` it is lost once that is collected.
    const settings = { credentials: /** @type {const} */ ("omit"), signal: init?.signal };
    const response = await open(request, settings).catch((error) => {
      throw error.name === "TypeError" ? unanswered(request.url) : error;
    });
    const strayed = response.redirected && refusal(response.url);
    if (!strayed) return response;
    await response.body?.cancel();
    throw redirected(strayed);
  };
}

/**
 * @param {typeof XMLHttpRequest} Open
 * @param {Refusal} refusal
 */
function guardedXHR(Open, refusal) {
  return class XMLHttpRequest extends Open {
    #async = true;
    #url = "";
    /** @type {TypeError | null} */
    #strayed = null;

    constructor() {
      super();
      // Being the first listener, this runs before any other can read the reply.
      this.addEventListener("readystatechange", (event) => {
        if (this.#strayed || !this.responseURL) return;
        this.#strayed = refusal(this.responseURL);
        if (!this.#strayed) return;
        event.stopImmediatePropagation();
        this.abort();
        if (this.#async) this.dispatchEvent(new ProgressEvent("error"));
      });
    }

    /** @type {(method: string, url: string | URL, async?: boolean, ...login: any[]) => void} */
    open(method, address, async = true, ...login) {
      const url = new URL(address, location.href);
      const refused = refusal(url);
      if (refused) throw refused;
      if (url.origin === origin && url.protocol !== "blob:") {
        throw new TypeError(
          `An XMLHttpRequest to the page's own origin, ${origin}, would carry the visitor's ` +
            "cookies. Use fetch (pyodide.http.pyfetch) in an async tool.",
        );
      }
      this.#async = async;
      this.#url = url.href;
      this.#strayed = null;
      super.open(method, url, async, ...login);
    }

    /** @param {Document | XMLHttpRequestBodyInit | null} [body] */
    send(body) {
      try {
        super.send(body);
      } catch (/** @type {any} */ error) {
        if (!this.#strayed) throw error.name === "NetworkError" ? unanswered(this.#url) : error;
      }
      if (this.#strayed) throw redirected(this.#strayed);
    }

    get withCredentials() {
      return false;
    }

    set withCredentials(_) {}
  };
}

/** Browsers do not tell a script which of the two it was. @param {string} url */
function unanswered(url) {
  return new TypeError(
    `${new URL(url).origin} refuses this site (CORS), or is out of reach. ` +
      `Its replies need the header Access-Control-Allow-Origin: ${origin}.`,
  );
}

/** @param {TypeError} refused */
function redirected(refused) {
  return new TypeError(`The reply to a redirected request was discarded: ${refused.message}`);
}

/** @param {string} name A global, or a method as "Interface.method". */
function close(name) {
  const [first, method] = name.split(".");
  const owner = method ? Reflect.get(globalThis, first)?.prototype : globalThis;
  // Not an arrow function, so that `new` reaches the message too.
  function closed() {
    throw new TypeError(`${name} is not available to an agent. Use fetch.`);
  }
  replace(owner, method ?? first, closed);
}

/**
 * Replaces a member where it is defined, which for a worker's globals may be on a prototype.
 * @type {(object: object | undefined, name: string, value: unknown) => void}
 */
function replace(object, name, value) {
  for (let owner = object; owner; owner = Object.getPrototypeOf(owner)) {
    if (Object.hasOwn(owner, name)) Object.defineProperty(owner, name, { value });
  }
}
