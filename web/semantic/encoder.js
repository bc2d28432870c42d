// Finds the passages nearest in meaning to a question. index/_encoder.py is its twin on CPython.

import { Tokenizer } from "@huggingface/tokenizers";
import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

const SCALE = 127;
const MOST_TOKENS = 256;
const NEAREST_COUNT = 100;

/**
 * @param {(name: string) => Promise<ArrayBuffer>} read gives one of the files that the build wrote
 * @returns {Promise<(question: string) => Promise<number[][]>>} passages and cosines, best first
 */
export async function loadEncoder(read) {
  // Handed over as bytes, on one thread: the runtime then fetches nothing and needs no headers.
  env.wasm.wasmBinary = await read("runtime");
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(await read("model"));
  const tokenizer = new Tokenizer(await new Response(await read("tokenizer")).json(), {});
  const vectors = new Int8Array(await read("vectors"));

  return async (question) => {
    const { ids } = tokenizer.encode(question);
    ids.splice(MOST_TOKENS - 1, ids.length - MOST_TOKENS); // Keeps the closing token.
    const row = (/** @type {number[]} */ values) => new Tensor("int64", values, [1, ids.length]);
    const { last_hidden_state: states } = await session.run({
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    });
    return nearest(pooled(/** @type {Float32Array} */ (states.data), states.dims[2]), vectors);
  };
}

/** The tokens' mean, at length one. @param {Float32Array} states @param {number} width */
function pooled(states, width) {
  const sum = new Float32Array(width);
  for (let i = 0; i < states.length; i++) sum[i % width] += states[i];
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}

/** @param {Float32Array} query @param {Int8Array} vectors */
function nearest(query, vectors) {
  const cosines = [];
  for (let start = 0; start < vectors.length; start += query.length) {
    let product = 0;
    for (let i = 0; i < query.length; i++) product += query[i] * vectors[start + i];
    cosines.push([cosines.length, product / SCALE]);
  }
  return cosines.sort((a, b) => b[1] - a[1]).slice(0, NEAREST_COUNT);
}
