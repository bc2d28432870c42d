// Markdown as models write it: with formulas, with line breaks that count, and in any script.

import { Lexer, Tokenizer } from "marked";

/**
 * @typedef {{type: "formula", raw: string, text: string, isBlock: boolean}} Formula
 * @typedef {import("marked").MarkedToken | Formula} Token
 */

/** How much text the marks that never close may search, which would otherwise be quadratic. */
const SEARCHED_CHARS = 3_000_000;

const FORMULA = new RegExp(
  [
    /\$`([^`]+)`\$/, // as a site's passages have it
    /\\\(((?:(?!\\\().){1,4000}?)\\\)/,
    // A single dollar hugs its formula, and no digit follows the second: "$5 and $10" is money.
    /\$(?![\s$]|\d[^$\\^_={]{0,200}? [a-z]{3})((?:\\.|[^$\\`\n]){1,1000}?)(?<!\s)\$(?![\w${(])/,
    /\$\$((?:(?!\$\$)[^`]){1,4000})\$\$/,
    // Without a sign of mathematics, it is an escaped [1].
    /\\\[(?=(?:(?!\\\]).){0,200}?(?:[\^=+\n]|_\{|\\[a-zA-Z]))((?:(?!\\\[).){1,4000}?)\\\]/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "ys",
);
// One that is still being written ends with the text, so that its lines are not read as lists.
const FORMULA_BLOCK =
  /^ {0,3}(\$\$|\\\[) *\n(?:(.{1,8000}?)(?:\$\$|\\\]) *(?:\n|$)|(?:(?!\n\n|\$\$|\\\]).){0,8000}$)/s;
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]/u;
const STRONG = /^\*\*(?![\s*])((?:`[^`\n]*`|(?!\*\*)[^`\n]){1,500}?)(?<![\s*])\*\*(?!\*)(.?)/u;
// These scripts leave no space after an address.
const AFTER_ADDRESS = /[\u3000-\u303f\uff00-\uffef،؛؟।]|(?<=[a-z\d])[\u3040-\u9fff\uac00-\ud7af]/i;

class ModelTokenizer extends Tokenizer {
  #searched = 0;

  /** @param {boolean} isQuoted The site's own escapes are never formulas. */
  constructor(isQuoted) {
    super();
    this.isQuoted = isQuoted;
  }

  /** Short rows are filled up, so a little text could make a million cells. @param {string} source */
  table(source) {
    const [whole = "", head = ""] = this.rules.block.table.exec(source) ?? [];
    const cells = head.split("|").length * whole.split("\n").length;
    return cells > 2 * whole.length ? undefined : super.table(source);
  }

  /** "42." is an answer, and not a list. @param {string} source */
  list(source) {
    return /^\d+\.\s*$/.test(source) ? undefined : super.list(source);
  }

  /** It is tried first, wherever a token may start. @param {string} source @returns {any} */
  escape(source) {
    return this.#formulaAt(source, 0) ?? super.escape(source);
  }

  /** @param {string} source */
  inlineText(source) {
    const token = super.inlineText(source);
    const dollar = token?.raw.slice(0, 2000).search(/(?<=[^\w$])\$/) ?? -1;
    return dollar > 0 ? super.inlineText(source.slice(0, dollar)) : token;
  }

  /** @param {string} source @param {string} masked @returns {any} */
  emStrong(source, masked, before = "") {
    if (!/^[*_]+\S/.test(source.slice(0, 9)) || this.#searched > SEARCHED_CHARS) return;
    // CommonMark wants a space beside "**：**", which Chinese, Japanese and Korean do not write.
    const [whole, text, after] = STRONG.exec(source) ?? [];
    if (whole && UNSPACED.test(before + text + after)) {
      const raw = whole.slice(0, whole.length - after.length);
      return { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) };
    }
    let tail = masked.slice(-source.length);
    for (const { index } of source.slice(0, 2000).matchAll(/\\[([]|(?<![\w$])\$/g)) {
      const { length } = this.#formulaAt(source, index)?.raw ?? "";
      tail = tail.slice(0, index) + "a".repeat(length) + tail.slice(index + length);
    }
    const token = super.emStrong(source, tail, before);
    if (!token) this.#searched += source.length;
    return token;
  }

  /** @param {string} source */
  url(source) {
    const token = super.url(source);
    const end = token?.raw.search(AFTER_ADDRESS) ?? -1;
    return end > 0 ? super.url(source.slice(0, end)) : token;
  }

  /** @param {string} source @param {number} index @returns {Formula | undefined} */
  #formulaAt(source, index) {
    FORMULA.lastIndex = index;
    const [raw, ...forms] = FORMULA.exec(source) ?? [];
    const form = forms.findIndex(Boolean);
    if (!raw || (this.isQuoted && form > 0)) return;
    return { type: "formula", raw, text: forms[form], isBlock: form > 2 };
  }
}

/** @param {string} source @returns {any} */
function formulaBlock(source) {
  const [raw, , text] = FORMULA_BLOCK.exec(source) ?? [];
  if (!raw) return;
  return text ? { type: "formula", raw, text, isBlock: true } : { type: "text", raw, text: raw };
}

/** @type {(source: string, options?: {links?: import("marked").Links, isQuoted?: boolean}) => Token[]} */
export function lex(source, { links, isQuoted = false } = {}) {
  const startBlock = [(/** @type {string} */ rest) => rest.search(/\n {0,3}(\$\$|\\\[) *\n/)];
  const formulas = { renderers: {}, childTokens: {}, block: [formulaBlock], startBlock };
  const extensions = !isQuoted && /\$\$|\\\[/.test(source) ? formulas : null;
  const tokenizer = new ModelTokenizer(isQuoted);
  const lexer = new Lexer({ gfm: true, breaks: !isQuoted, tokenizer, extensions });
  Object.assign(lexer.tokens.links, links);
  try {
    return /** @type {Token[]} */ (lexer.lex(source));
  } catch {
    return [asWritten(source)]; // Nested too deeply for the stack.
  }
}

/** @param {string} raw @returns {Token} */
export const asWritten = (raw) => ({ type: "html", block: true, pre: false, raw, text: raw });
