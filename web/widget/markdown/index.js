// `markdown(text, context, isFinal)` in a template: draws text that grows, redrawing only its end.

import { Directive, directive } from "lit/directive.js";
import { element } from "../dom.js";
import { BlockReader } from "./blocks.js";
import { directionOf } from "./direction.js";
import { lex } from "./lexer.js";
import { blockOf } from "./nodes.js";

const HALF_LINK = /\[[^[\]\n]*(\](\([^)\s]*)?)?$/;

/** @typedef {import("./nodes.js").Context} Context */

class Markdown extends Directive {
  #root = element("div", "markdown");
  #text = "";
  #isFinal = false;
  #reader = new BlockReader();
  /** The blocks that may still change. @type {{raw: string, node: ChildNode}[]} */
  #open = [];
  /** @type {import("marked").Links} */
  #definitions = Object.create(null);
  #isBehind = false;

  /** @param {string} source @param {Context} context @param {boolean} isFinal */
  render(source, context, isFinal) {
    const text = (isFinal ? source : withoutHalfLink(source)).replace(/\r\n?/g, "\n");
    if (text === this.#text && isFinal === this.#isFinal) return this.#root;
    if (!text.startsWith(this.#text)) this.#restart(Object.create(null));
    this.#text = text;
    this.#isFinal = isFinal;
    if (!this.#isBehind) this.#draw(context);
    return this.#root;
  }

  /** @param {import("marked").Links} definitions */
  #restart(definitions) {
    this.#definitions = definitions;
    this.#reader = new BlockReader({ ...definitions });
    this.#open = [];
    this.#root.replaceChildren();
  }

  /** Draws one stretch, and leaves the rest to later frames. @param {Context} context */
  #draw(context) {
    const { settled, open, atEnd } = this.#reader.step(this.#text);
    const tokens = [...settled, ...open];
    this.#open = this.#replaceOpen(tokens, context).slice(settled.length);
    const isDone = atEnd && this.#isFinal;
    for (const token of isDone ? tokens : settled) {
      if (token.type === "def") this.#definitions[token.tag] ??= token;
    }
    this.#isBehind = !atEnd;
    if (this.#isBehind) requestAnimationFrame(() => this.#draw(context));

    // A link may be defined below its use, so a text with definitions is read a second time.
    const isFirstReading = !Object.keys(this.#reader.links).length;
    if (isDone && isFirstReading && Object.keys(this.#definitions).length) {
      this.#restart(this.#definitions);
      this.#draw(context);
    }
  }

  /**
   * A block that has not changed keeps its node, and with it the reader's selection and focus.
   * @param {import("./lexer.js").Token[]} tokens @param {Context} context
   */
  #replaceOpen(tokens, context) {
    for (const { node } of this.#open.slice(tokens.length)) node.remove();
    return tokens.map((token, index) => {
      const old = this.#open[index];
      if (old?.raw === token.raw) return old;
      const node = blockOf(token, context);
      if (old) old.node.replaceWith(node);
      else this.#root.append(node);
      return { raw: token.raw, node };
    });
  }
}

/** A passage of the site, which is short and whole. @param {string} text @param {Context} context */
export function drawnPassage(text, context) {
  const quoting = { ...context, isQuoted: true };
  const blocks = lex(text, { isQuoted: true }).map((token) => blockOf(token, quoting));
  return Object.assign(element("div", "markdown", ...blocks), { dir: directionOf(text) ?? "ltr" });
}

/** A link waits until it is whole, or its address would flash by. @param {string} text */
function withoutHalfLink(text) {
  const half = HALF_LINK.exec(text.slice(-400))?.[0] ?? "";
  return text.slice(0, text.length - half.length);
}

export const markdown = directive(Markdown);
