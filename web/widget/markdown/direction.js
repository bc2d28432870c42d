// Right-to-left text that has English in it.

import { element } from "../dom.js";

const PATH =
  /((?:(?:[\w.~:-]+|(?<![^\s(]))[/\\]{1,2})+[\w.*-]*[\w*/]|(?<![^\s(])(?:--?|\.)\w[\w-]*)/;

/**
 * By most of its words, since a sentence may well begin with a name from code.
 * @param {string} markdown @returns {"ltr" | "rtl" | undefined}
 */
export function directionOf(markdown) {
  const prose = markdown.slice(0, 2000).replace(/```.*?```|`[^`]*`|\]\(\S*\)/gs, "");
  const all = prose.match(/\p{L}+/gu)?.length ?? 0;
  const rightToLeft = prose.match(/[\p{sc=Arabic}\p{sc=Hebrew}]+/gu)?.length ?? 0;
  if (all) return rightToLeft * 3 >= all ? "rtl" : "ltr";
}

/** Or "/etc/hosts" would show as "etc/hosts/", and "--all" as "all--". @param {string} text */
export function withPathsInOrder(text) {
  const inOrder = (/** @type {string} */ path) =>
    Object.assign(element("bdi", "", path), { dir: "ltr" });
  return text.split(PATH).map((part, index) => (index % 2 ? inOrder(part) : part));
}
