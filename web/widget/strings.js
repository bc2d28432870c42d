import english from "./strings/en.js";

/** @typedef {typeof english} Strings */

/** @type {Record<string, () => Promise<{default: Strings}>>} */
const TRANSLATIONS = {
  en: async () => ({ default: english }),
  ar: () => import("./strings/ar.js"),
  de: () => import("./strings/de.js"),
  es: () => import("./strings/es.js"),
  fr: () => import("./strings/fr.js"),
  ja: () => import("./strings/ja.js"),
  ko: () => import("./strings/ko.js"),
  pt: () => import("./strings/pt.js"),
  ru: () => import("./strings/ru.js"),
  zh: () => import("./strings/zh.js"),
};

/**
 * English stands in for a translation that does not load.
 * @param {import("./language.js").Language} language
 * @returns {Promise<{language: string, strings: Strings}>}
 */
export async function translation(language) {
  try {
    return { language, strings: (await TRANSLATIONS[language]()).default };
  } catch {
    return { language: "en", strings: english };
  }
}

/** Puts `value` where a string says `{something}`. @param {string} string @param {string} value */
export function fill(string, value) {
  return string.replace(/\{\w+\}/, () => value);
}
