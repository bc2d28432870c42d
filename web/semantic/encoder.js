// Finds the passages nearest in meaning to a question. _search/_encoder.py is its twin on CPython.

import { Tokenizer } from "@huggingface/tokenizers";
import { matricesIn, rowOf, rowTimes } from "./matrices.js";
import { encode } from "./network.js";

const NEAREST_COUNT = 200;
const PIECES_A_FILE = 128;

/**
 * @param {import("./index.js").SemanticEntry} entry
 * @param {(name: string) => Promise<ArrayBuffer>} read gives one of the files that the build wrote
 * @returns {Promise<(question: string, wanted: number[][]) => Promise<number[][]>>} takes ranges of
 *   passages, and gives passages and cosines, best first
 */
export async function loadEncoder({ files, pieces }, read) {
  const [vocabulary, start, ...rest] = files;
  const matrices = (/** @type {string} */ name) => read(name).then(matricesIn);
  const isLayer = (/** @type {string} */ name) => name.includes("/layer-");
  const [tokenizer, first, layers, stored] = await Promise.all([
    read(vocabulary).then(async (file) => new Tokenizer(await new Response(file).json(), {})),
    matrices(start),
    Promise.all(rest.filter(isLayer).map(matrices)),
    Promise.all(rest.filter((name) => !isLayer(name)).map(matrices)),
  ]);
  const [[centre, { rows: rowsAFile }]] = stored;

  /** The table of word pieces is half of the encoder, so only the rows in use are fetched. */
  async function vectorOf(/** @type {string} */ question) {
    const { ids } = tokenizer.encode(question);
    ids.splice(first[0].rows - 1, ids.length - first[0].rows); // Keeps the closing piece.
    const numbers = ids.map((id) => Math.floor(id / PIECES_A_FILE));
    const tables = new Map([...new Set(numbers)].map((n) => [n, matrices(`${pieces}${n}.bin`)]));
    const rows = ids.map(async (id, place) => {
      const [table] = (await tables.get(numbers[place])) ?? [];
      return rowOf(table, id % PIECES_A_FILE);
    });
    return encode(await Promise.all(rows), first, layers);
  }

  /** A question is asked of one edition after another. */
  let last = { question: "", vector: new Float32Array() };
  return async (question, wanted) => {
    if (question !== last.question) last = { question, vector: await vectorOf(question) };
    const shared = rowTimes(centre, 0, last.vector);
    const cosines = [];
    for (const [from, to] of wanted) {
      for (let number = from; number < to; number++) {
        const [, offsets] = stored[Math.floor(number / rowsAFile)];
        const row = number % rowsAFile;
        if (offsets.steps[row])
          cosines.push([number, shared + rowTimes(offsets, row, last.vector)]);
      }
    }
    return cosines.sort((a, b) => b[1] - a[1]).slice(0, NEAREST_COUNT);
  };
}
