// Marks the words that a search matched in a drawn passage, and sets aside what comes before the
// lines that match best.

import { element } from "./dom.js";

/** About what a folded passage shows. */
const GLANCE_CHARS = 150;
const BLOCKS = "p, li, tr, pre, h3";
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** @param {HTMLElement} passage @param {readonly string[]} words the most telling first */
export function markMatches(passage, words) {
  if (!words.length) return;
  const alternatives = words.map((word) => {
    const exact = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return UNSPACED.test(word) ? exact : `(?<![\\p{L}\\p{N}_])${exact}(?![\\p{L}\\p{N}_])`;
  });
  const pattern = new RegExp(`(${alternatives.join("|")})`, "u");
  /** @type {{mark: HTMLElement, at: number}[]} */
  const marks = [];
  let at = 0;
  for (const text of textsOf(passage)) {
    const parts = text.data.split(pattern).map((part, index) => {
      at += part.length;
      if (index % 2 === 0) return part;
      marks.push({ mark: element("mark", "", part), at: at - part.length });
      return marks[marks.length - 1].mark;
    });
    if (parts.length > 1) text.replaceWith(...parts);
  }
  /** @param {number} start */
  function score(start) {
    const seen = marks.filter(({ at }) => at >= start && at < start + GLANCE_CHARS);
    const ranks = new Set(seen.map(({ mark }) => words.indexOf(mark.textContent)));
    return [...ranks].reduce((sum, rank) => sum + 1 + 1 / (rank + 1), 0);
  }
  // The opening wins a near tie, since it reads best.
  let best = { mark: /** @type {HTMLElement | null} */ (null), score: score(0) * 1.3 };
  for (const { mark, at } of marks) if (score(at) > best.score) best = { mark, score: score(at) };
  if (best.mark) beginAt(best.mark, passage);
}

/** @param {HTMLElement} mark @param {HTMLElement} passage */
function beginAt(mark, passage) {
  const block = mark.closest(BLOCKS) ?? passage;
  if (!block.matches("tr")) dropOpening(mark, block);
  for (let part = block; part !== passage && part.parentElement; part = part.parentElement) {
    const siblings = [...part.parentElement.children];
    const before = siblings.slice(0, siblings.indexOf(part));
    // A command without its tab's label would pass for everyone's.
    const label = before.findLast((each) => each.matches("p") && isLabel(each));
    for (const each of before) {
      if (each !== label && !each.matches("thead, .code-bar")) each.classList.add("aside");
    }
    if (part instanceof HTMLLIElement && part.parentElement instanceof HTMLOListElement) {
      part.value = part.parentElement.start + before.length;
    }
  }
}

const isLabel = (/** @type {Element} */ p) =>
  p.firstElementChild?.matches("strong") && p.firstElementChild.textContent === p.textContent;

/** Sets aside the sentences, or lines of code, before the mark's own. @param {Node} mark @param {Element} block */
function dropOpening(mark, block) {
  const earlier = textsOf(block).filter(
    (text) => text.compareDocumentPosition(mark) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  for (const text of earlier.reverse()) {
    const boundary = block.matches("pre") ? /^.*\n/s : /^.*([.!?]\s+|[。！？])/s;
    const end = boundary.exec(text.data)?.[0].length;
    if (!end) continue;
    const opening = new Range();
    opening.setStart(block.querySelector(":scope:is(pre) > code") ?? block, 0);
    opening.setEnd(text, end);
    return opening.insertNode(element("span", "aside", opening.extractContents()));
  }
}

/** @param {Element} root */
function textsOf(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  return texts.filter((text) => !text.parentElement?.closest(".formula"));
}
