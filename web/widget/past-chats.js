// The visitor's own data: open, export or delete one chat, or all of them.

import { repeat } from "lit/directives/repeat.js";
import { html, nothing } from "lit/html.js";
import { button, iconButton, notice } from "./controls.js";
import { element } from "./dom.js";
import { fill } from "./strings.js";

const DOWNLOAD_PATIENCE_MS = 60_000;

/** @typedef {{id: string, head: import("../messages.d.ts").Head | null}} ListedChat */

export class PastChats {
  #panel;
  /** @type {ListedChat[] | undefined} */
  #chats;
  /** What the visitor is about to delete. @type {ListedChat | "all" | undefined} */
  #doomed;
  #failure = "";

  /** @param {import("./panel.js").Panel} panel */
  constructor(panel) {
    this.#panel = panel;
    this.title = panel.strings.pastChats;
    this.#attempt(async () => {});
  }

  render() {
    const { strings } = this.#panel;
    const chats = this.#chats;
    const everything = html`<div class="buttons">
      ${button(strings.exportAll, () => this.#export())}
      ${button(strings.deleteAll, () => this.#propose("all"), "danger")}
    </div>`;
    const list = html`<ul class="chats">${repeat(
      chats ?? [],
      ({ id }) => id,
      (chat) => this.#row(chat),
    )}</ul>
      <p class="muted">${strings.keptHere}</p>
      ${this.#doomed === "all" ? this.#confirmation(strings.confirmDeleteAll) : everything}`;
    return html`<div class="sheet">
      ${this.#failure ? notice({ tone: "error", isAlert: true, text: this.#failure }) : nothing}
      ${chats?.length ? list : chats && html`<p class="empty">${strings.noChats}</p>`}
    </div>`;
  }

  /** @param {ListedChat} listed */
  #row(listed) {
    const panel = this.#panel;
    const { chat, strings, language } = panel;
    const { id, head } = listed;
    const title = head?.title ?? strings.unreadable;
    if (this.#doomed === listed) {
      return html`<li>${this.#confirmation(fill(strings.confirmDelete, title))}</li>`;
    }
    const when =
      head &&
      new Date(head.updated * 1000).toLocaleString(language, {
        dateStyle: "medium",
        timeStyle: "short",
      });
    const open = () => {
      chat.open(id);
      panel.show();
    };
    return html`<li>
      <button type="button" class="chat" aria-current=${id === chat.state.id} @click=${open}>
        <bdi>${title}</bdi><span class="muted">${when}</span>
      </button>
      ${iconButton("download", `${strings.export}: ${title}`, () => this.#export(id))}
      ${iconButton("trash", `${strings.delete}: ${title}`, () => this.#propose(listed))}
    </li>`;
  }

  /** @param {string} text */
  #confirmation(text) {
    const { chat, strings } = this.#panel;
    const doomed = this.#doomed;
    const remove = () =>
      this.#attempt(() => (typeof doomed === "object" ? chat.delete(doomed.id) : chat.deleteAll()));
    const buttons = [
      button(strings.cancel, () => this.#propose()),
      button(strings.delete, remove, "danger"),
    ];
    return notice({ tone: "warning", symbol: "trash", isAlert: true, text, buttons });
  }

  /** @param {ListedChat | "all"} [doomed] */
  #propose(doomed) {
    this.#doomed = doomed;
    this.#panel.show(this, ".sheet .notice button");
  }

  /** @param {string} [id] */
  #export(id) {
    return this.#attempt(async () => {
      const file = new Blob([await this.#panel.chat.export(id)], { type: "application/json" });
      const href = URL.createObjectURL(file);
      Object.assign(element("a"), { href, download: id ? "chat.json" : "chats.json" }).click();
      setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_PATIENCE_MS);
    });
  }

  /** Does something, and then shows the list as it has become. @param {() => Promise<void>} action */
  async #attempt(action) {
    try {
      await action();
      this.#chats = await this.#panel.chat.list();
      this.#failure = "";
    } catch (error) {
      this.#failure = /** @type {Error} */ (error).message;
    }
    this.#doomed = undefined;
    this.#panel.update();
  }
}
