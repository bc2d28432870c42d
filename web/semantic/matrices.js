// The encoder's numbers. A file is a run of matrices, each of which has its count of rows and of
// columns as uint32, a float32 step for each row, and then its values as int8 multiples of that.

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

/** @type {(matrix: Matrix, row: number, vector: Float32Array) => number} */
export function rowTimes({ columns, steps, values }, row, vector) {
  let sum = 0;
  for (let i = 0, at = row * columns; i < columns; i++) sum += values[at + i] * vector[i];
  return sum * steps[row];
}

/**
 * Each vector times the weights, plus the bias. Nearly all of a question's time is spent here, and
 * taking four vectors and two rows at once makes that three times less.
 * @param {Float32Array[]} vectors @param {Matrix} weights @param {Matrix} bias
 */
export function dense(vectors, { rows, columns, steps, values }, bias) {
  const start = rowOf(bias);
  const results = vectors.map(() => start.slice());
  const spare = new Float32Array(rows);
  for (let first = 0; first < vectors.length; first += 4) {
    const [a, b = a, c = a, d = a] = vectors.slice(first, first + 4);
    const [toA, toB = spare, toC = spare, toD = spare] = results.slice(first, first + 4);
    for (let row = 0; row < rows; row += 2) {
      // biome-ignore format: one sum for each vector and row
      let a0 = 0, b0 = 0, c0 = 0, d0 = 0, a1 = 0, b1 = 0, c1 = 0, d1 = 0;
      for (let i = 0, at = row * columns; i < columns; i++, at++) {
        const upper = values[at];
        const lower = values[at + columns];
        a0 += upper * a[i];
        a1 += lower * a[i];
        b0 += upper * b[i];
        b1 += lower * b[i];
        c0 += upper * c[i];
        c1 += lower * c[i];
        d0 += upper * d[i];
        d1 += lower * d[i];
      }
      toA[row] += a0 * steps[row];
      toB[row] += b0 * steps[row];
      toC[row] += c0 * steps[row];
      toD[row] += d0 * steps[row];
      toA[row + 1] += a1 * steps[row + 1];
      toB[row + 1] += b1 * steps[row + 1];
      toC[row + 1] += c1 * steps[row + 1];
      toD[row + 1] += d1 * steps[row + 1];
    }
  }
  return results;
}
