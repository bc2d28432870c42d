// One sealed interpreter: a worker in a frame that has an opaque origin and may load nothing.
// The code has no document, so it cannot navigate either. Removing the frame ends it.

const POLICY =
  "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; worker-src blob:";
const GREETING_MS = 20_000;
const START_MS = 180_000;
const RUN_SECONDS = 30;
const MOST_CHARS = 3_000_000;
const MOST_PIECES = 20_000;
const FORBIDDEN =
  "Python could not start. A Content-Security-Policy must allow what `pagehand build` prints.";

export class Sealed {
  #frame = document.createElement("iframe");
  #port;
  /** @type {(piece: any) => void} */
  #hear = () => {};
  /** Why it cannot run, if so. @type {Promise<string | undefined>} */
  #ready;

  /**
   * @param {string} opening the frame's one script, whose digest the build puts in the policy
   * @param {string} script the worker's @param {import("./worker.js").Parts} parts
   */
  constructor(opening, script, parts) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    const frame = this.#frame;
    frame.sandbox.add("allow-scripts");
    frame.hidden = true;
    frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><script>${opening}</script>`;
    const silent = setTimeout(() => this.#hear({ error: FORBIDDEN }), GREETING_MS);
    frame.onload = () => frame.contentWindow?.postMessage({ script, parts }, "*", [port2]);
    port1.onmessage = ({ data }) => {
      clearTimeout(silent);
      this.#hear(parsed(data));
    };
    this.#ready = this.#listen(START_MS, "Python took too long to start.", () => {});
    document.documentElement.append(frame); // A theme's instant navigation replaces the body.
  }

  /**
   * Gives the error, if there is one.
   * @param {string} code @param {(piece: any) => void} show @param {AbortSignal} signal
   */
  async run(code, show, signal) {
    signal.addEventListener("abort", () => this.end());
    try {
      const unready = await this.#ready;
      if (unready || signal.aborted) return unready ?? "Stopped.";
      this.#port.postMessage(code);
      const late = `The code was ended after ${RUN_SECONDS} seconds.`;
      return await this.#listen(RUN_SECONDS * 1000, late, show);
    } finally {
      this.end();
    }
  }

  end() {
    this.#hear({ error: "Stopped." });
    this.#port.close();
    this.#frame.remove();
  }

  /** @type {(milliseconds: number, late: string, show: (piece: any) => void) => Promise<string | undefined>} */
  #listen(milliseconds, late, show) {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.#hear({ error: late }), milliseconds);
      let [chars, pieces] = [0, 0];
      this.#hear = (piece) => {
        chars += JSON.stringify(piece).length;
        const isOver = chars > MOST_CHARS || ++pieces > MOST_PIECES;
        if (!(isOver || piece.done || piece.error)) return show(piece);
        clearTimeout(timer);
        this.#hear = () => {};
        resolve(isOver ? TOO_MUCH : piece.error && String(piece.error).slice(-5000));
      };
    });
  }
}

const TOO_MUCH = "The code was ended, since it had too much to show.";

/** @param {unknown} data */
function parsed(data) {
  try {
    const isText = typeof data === "string" && data.length <= MOST_CHARS;
    return isText ? Object(JSON.parse(data)) : { error: TOO_MUCH };
  } catch {
    return {};
  }
}
