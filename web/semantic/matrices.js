// The encoder's numbers. A file is a run of matrices, each of which has its count of rows and of
// columns as uint32, a float32 step for each row, and then its values as int8 multiples of that.

import kernel from "./multiply.wat";

const { memory, multiply } =
  /** @type {{memory: WebAssembly.Memory, multiply: (...numbers: number[]) => void}} */ (
    new WebAssembly.Instance(new WebAssembly.Module(kernel)).exports
  );

/** @typedef {{rows: number, columns: number, steps: Float32Array, values: Int8Array}} Matrix */

/** @param {ArrayBuffer} file @returns {Matrix[]} */
export function matricesIn(file) {
  const found = [];
  for (let at = 0; at < file.byteLength; ) {
    const [rows, columns] = new Uint32Array(file, at, 2);
    const steps = new Float32Array(file, at + 8, rows);
    const values = new Int8Array(file, at + 8 + 4 * rows, rows * columns);
    found.push({ rows, columns, steps, values });
    at += 8 + rows * (4 + columns);
  }
  return found;
}

/** @param {Matrix} matrix */
export function rowOf({ columns, steps, values }, row = 0) {
  const own = values.subarray(row * columns, (row + 1) * columns);
  return new Float32Array(own).map((value) => value * steps[row]);
}

/** Takes a matrix of up to 4 MB. @param {Matrix} matrix @param {Float32Array[]} vectors */
export function times({ rows, columns, steps, values }, vectors) {
  const [vectorAt, resultAt] = [values.length, values.length + 2 * columns];
  new Int8Array(memory.buffer).set(values);
  const whole = new Int16Array(memory.buffer, vectorAt, columns);
  const sums = new Float32Array(memory.buffer, resultAt, rows);
  return vectors.map((vector) => {
    let step = Number.MIN_VALUE;
    for (let i = 0; i < columns; i++) step = Math.max(step, Math.abs(vector[i]) / 32_767);
    for (let i = 0; i < columns; i++) whole[i] = Math.round(vector[i] / step);
    multiply(0, rows, columns, vectorAt, resultAt);
    const result = new Float32Array(rows);
    for (let row = 0; row < rows; row++) result[row] = sums[row] * steps[row] * step;
    return result;
  });
}

/** @param {Float32Array[]} vectors @param {Matrix} weights @param {Matrix} bias */
export function dense(vectors, weights, bias) {
  const [results, shift] = [times(weights, vectors), rowOf(bias)];
  for (const result of results) for (let i = 0; i < shift.length; i++) result[i] += shift[i];
  return results;
}
