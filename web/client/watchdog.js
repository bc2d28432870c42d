// Python's own timers and Stop need its event loop, which a sync tool holds. So the page keeps
// the same deadlines, and ends a worker that has missed one and does not answer.

const CHECK_MS = 250;
const GRACE_MS = 1000;

export class Watchdog {
  /** @type {Map<string, {started: number, seconds: number}>} */
  #calls = new Map();
  #runDeadline = Infinity;
  #stopped = false;

  /**
   * @param {import("./python.js").PythonWorker} worker
   * @param {() => boolean} mustStop Whether the visitor is waiting for the work to end.
   * @param {(missed: {calls: string[], run: boolean}) => void} onStuck
   */
  constructor(worker, mustStop, onStuck) {
    const due = () => {
      const { calls, run } = this.#missed();
      return !this.#stopped && (calls.length > 0 || run || mustStop());
    };
    const check = async () => {
      if (due() && !(await worker.responds(GRACE_MS)) && due()) onStuck(this.#missed());
      else if (!this.#stopped) setTimeout(check, CHECK_MS);
    };
    setTimeout(check, CHECK_MS);
  }

  /** @param {import("./transcript.js").Update} update */
  note({ head, events, seconds_left }) {
    if (!head) return;
    const now = performance.now();
    this.#runDeadline = now + (seconds_left ?? Infinity) * 1000;
    for (const event of events) {
      if (event.type === "tool_started" && event.timeout) {
        this.#calls.set(event.call_id, { started: now, seconds: event.timeout });
      } else if (event.type === "tool_finished") {
        this.#calls.delete(event.result.call_id);
      } else if (event.type === "question_answered") {
        // Waiting for a person does not count against the calls above the question.
        for (const call of this.#calls.values()) call.started = now;
      }
    }
  }

  stop() {
    this.#stopped = true;
  }

  #missed() {
    const now = performance.now();
    const late = [...this.#calls].filter(([, call]) => now > call.started + call.seconds * 1000);
    return { calls: late.map(([id]) => id), run: now > this.#runDeadline };
  }
}
