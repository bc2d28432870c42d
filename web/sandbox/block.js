// Run and Edit under a block of Python, and what the code gave.

import { element } from "../widget/dom.js";
import css from "./block.css";
import { downloads, resultsOf, run } from "./index.js";
import { drawn } from "./outputs.js";

const sheet = new CSSStyleSheet();
sheet.replaceSync(css);

/**
 * @typedef {import("./index.js").Ran} Ran
 * @param {HTMLElement} block @param {string} given its code
 * @param {import("./index.js").Entry} entry @param {import("../widget/panel.js").Panel} panel
 * @param {{isRunning: boolean, result: string}} [step] if the code is the agent's own call
 */
export async function withControls(block, given, entry, { strings, site, chat, host }, step) {
  const styles = host.shadowRoot?.adoptedStyleSheets;
  if (!styles?.includes(sheet)) styles?.push(sheet);
  const { id } = chat.state;
  const results = resultsOf(site, id);
  const place = `${block.closest("[data-n]")?.getAttribute("data-n")} ${given}`;
  const status = Object.assign(element("span", "verdict"), { role: "status" });
  const shown = element("div", "outputs");
  const editor = Object.assign(element("textarea", "editor"), { value: given, wrap: "off" });
  Object.assign(editor, { ariaLabel: strings.editCode, spellcheck: false, autocapitalize: "off" });
  /** @type {AbortController | undefined} */
  let running;
  const pre = block.querySelector("pre");

  /** @param {Ran} [ran] */
  function show(ran) {
    status.textContent = ran?.ok ? `✓ ${strings.ran}` : "";
    shown.replaceChildren(...(ran?.pieces ?? []).map((piece) => drawn(piece, strings.picture)));
  }
  /** @param {AbortSignal} [signal] */
  function showWork(signal) {
    show();
    status.textContent = strings.working;
    const listener = (/** @type {any} */ { loaded, total }) => {
      if (!block.isConnected) return downloads.removeEventListener("progress", listener);
      const bar = Object.assign(element("progress"), { max: total, value: loaded });
      bar.ariaLabel = strings.starting;
      shown.replaceChildren(loaded < total ? bar : "");
    };
    downloads.addEventListener("progress", listener, { signal });
  }
  const unfold = () => block.dispatchEvent(new Event("unfold", { bubbles: true }));
  function edit() {
    pre?.replaceWith(editor);
    editor.rows = Math.min(20, editor.value.split("\n").length + 1);
    editButton.replaceWith(undoButton);
  }
  async function runIt() {
    if (running) return running.abort();
    running = new AbortController();
    const [code, { signal }] = [editor.value, running];
    unfold();
    showWork(signal);
    runButton.textContent = strings.cancel;
    editor.readOnly = true;
    const ran = await run(entry, code, signal);
    // Its chat may have been deleted meanwhile.
    if (!signal.aborted && chat.state.id === id) await results.set("reader", code, ran);
    running.abort();
    running = undefined;
    runButton.textContent = strings.run;
    editor.readOnly = false;
    show(ran);
    shown.scrollIntoView({ block: "nearest" });
  }

  const runButton = Object.assign(element("button", "button", strings.run), { onclick: runIt });
  const editButton = element("button", "button", strings.edit);
  const undoButton = element("button", "button", strings.undo);
  undoButton.onclick = async () => {
    running?.abort();
    editor.value = given;
    editor.replaceWith(pre ?? "");
    undoButton.replaceWith(editButton);
    editButton.focus();
    await results.set("edit", place, null);
    show(await resultOf(given));
  };
  const resultOf = async (/** @type {string} */ code) =>
    (await results.get("reader", code)) ?? results.get("agent", code);
  editButton.onclick = () => {
    if (running) return;
    editor.value = asScript(given);
    if (editor.value !== given) show();
    edit();
    unfold();
    editor.focus();
  };
  editor.oninput = () => {
    show(); // What was shown is of other code.
    edit();
    results.set("edit", place, editor.value);
  };
  block.append(element("div", "controls", ...(step ? [] : [runButton, editButton]), status), shown);

  if (step?.isRunning) return showWork();
  if (step) {
    // The chat has the call's text. The same code may have given something else since.
    const ran = await results.get("agent", given);
    const isIt = ran?.text.slice(0, 500) === step.result.slice(0, 500);
    return show(isIt ? ran : { ok: false, text: "", pieces: [{ text: step.result }] });
  }
  const code = (await results.get("edit", place)) ?? given;
  const ran = await resultOf(code);
  if (running || editor.parentNode) return; // The reader was quicker.
  editor.value = code;
  if (code !== given) edit();
  show(ran);
}

/** In a `>>>` example, a line that the reader added would pass for output. @param {string} code */
function asScript(code) {
  if (!/^\s*>>>/.test(code)) return code;
  const examples = code.match(/^[ \t]*>>>.*(\n[ \t]*\.\.\.( .*)?$)*/gm) ?? [];
  return examples.join("\n").replace(/^[ \t]*(>>>|\.\.\.) ?/gm, "");
}
