// Unpacks the runtime's files. Zstandard makes them a fifth smaller than a host's gzip would, and
// no browser's DecompressionStream reads it everywhere, so a small decoder comes along.

/**
 * @param {WebAssembly.Module} decoder The decoder of the npm package zstddec.
 * @param {Uint8Array} packed
 * @param {number} size The size unpacked.
 * @returns {Uint8Array<ArrayBuffer> | undefined} Nothing if the data fails its checksum.
 */
export function unzstd(decoder, packed, size) {
  // An instance for each file: its memory is the result, and is freed with it.
  const env = { emscripten_notify_memory_growth() {} };
  /** @type {any} */
  const { malloc, memory, ZSTD_decompress } = new WebAssembly.Instance(decoder, { env }).exports;
  const [input, output] = [malloc(packed.length), malloc(size)];
  new Uint8Array(memory.buffer, input).set(packed);
  if (ZSTD_decompress(output, size, input, packed.length) !== size) return undefined;
  return new Uint8Array(memory.buffer, output, size);
}
