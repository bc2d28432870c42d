// BERT, written out: a runtime for it would be nearly as large as its weights.

import { dense, rowOf } from "./matrices.js";

const HEADS = 12;

/** @typedef {import("./matrices.js").Matrix} Matrix */

/**
 * A text's vector, of length one.
 * @param {Float32Array[]} pieces the rows of its word pieces
 * @param {Matrix[]} start the positions, and the first norm
 * @param {Matrix[][]} layers
 */
export function encode(pieces, [positions, weight, bias], layers) {
  const places = pieces.map((_, place) => rowOf(positions, place));
  const states = layers.reduce(through, normalisedSums(pieces, places, weight, bias));
  const sum = states[0].map((_, i) => states.reduce((total, state) => total + state[i], 0));
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}

/** Its parts are in pairs: a weight, then its bias. @param {Float32Array[]} states @param {Matrix[]} layer */
function through(states, layer) {
  /** @type {(pair: number, inputs: Float32Array[]) => Float32Array[]} */
  const apply = (pair, inputs) => dense(inputs, layer[2 * pair], layer[2 * pair + 1]);
  const attended = attend(apply(0, states), apply(1, states), apply(2, states));
  const mixed = normalisedSums(states, apply(3, attended), layer[8], layer[9]);
  const wide = apply(5, mixed).map((vector) => vector.map(gelu));
  return normalisedSums(mixed, apply(6, wide), layer[14], layer[15]);
}

/** @type {(queries: Float32Array[], keys: Float32Array[], values: Float32Array[]) => Float32Array[]} */
function attend(queries, keys, values) {
  const width = queries[0].length / HEADS;
  return queries.map((query) => {
    const result = new Float32Array(query.length);
    for (let start = 0; start < query.length; start += width) {
      const scores = keys.map((key) => {
        let score = 0;
        for (let i = start; i < start + width; i++) score += query[i] * key[i];
        return score / Math.sqrt(width);
      });
      const highest = Math.max(...scores);
      const shares = scores.map((score) => Math.exp(score - highest));
      const total = shares.reduce((sum, share) => sum + share);
      values.forEach((value, place) => {
        for (let i = start; i < start + width; i++) result[i] += (value[i] * shares[place]) / total;
      });
    }
    return result;
  });
}

/** @type {(first: Float32Array[], second: Float32Array[], weight: Matrix, bias: Matrix) => Float32Array[]} */
function normalisedSums(first, second, weight, bias) {
  const [scale, shift] = [rowOf(weight), rowOf(bias)];
  return first.map((vector, place) => {
    const sum = vector.map((value, i) => value + second[place][i]);
    const mean = sum.reduce((total, value) => total + value) / sum.length;
    const squares = sum.reduce((total, value) => total + (value - mean) ** 2, 0);
    const spread = Math.sqrt(squares / sum.length);
    return sum.map((value, i) => ((value - mean) / spread) * scale[i] + shift[i]);
  });
}

/** @param {number} x */
const gelu = (x) => x / (1 + Math.exp(-1.5957692 * (x + 0.044715 * x * x * x)));
