// Four ways to get the same records through scale.c. Every call scales all of them.

const records = 256;
const numbersPerRecord = 16;
const count = records * numbersPerRecord;
const factor = 1.5;

export const allocatorExports = { malloc: "allocate", free: "release" };

/**
 * @typedef {(input: number, output: number, count: number, factor: number) => void} Scale
 * @typedef {{memory: WebAssembly.Memory, scale: Scale, empty: Scale, allocate: (size: number) => number,
 *   release: (block: number) => void}} Exports
 * @param {{params: Record<string, string>, seed: number, instantiate: () => {exports: Exports}}} host
 */
export function setup({ params, seed, instantiate }) {
  const { memory, scale, empty, allocate, release } = instantiate().exports;
  const all = Float32Array.from({ length: count }, (_, index) => (index + seed) % 1000);
  const inputs = Array.from({ length: records }, (_, index) =>
    all.subarray(index * numbersPerRecord, (index + 1) * numbersPerRecord),
  );
  const [input, output] = [allocate(all.byteLength), allocate(all.byteLength)];
  /** @type {Float32Array[]} */
  const results = [];
  let view = new Float32Array(memory.buffer);
  // Growth empties the old view.
  const heap = () => (view.length > 0 ? view : (view = new Float32Array(memory.buffer)));

  /** Copies in, calls, and copies out. @param {Scale} work @param {Float32Array} numbers @param {number} from @param {number} to */
  function cross(work, numbers, from, to) {
    heap().set(numbers, from / 4);
    work(from, to, numbers.length, factor);
    return heap().slice(to / 4, to / 4 + numbers.length);
  }

  /** @type {Record<string, (work: Scale) => void>} */
  const ways = {
    "buffers-per-record"(work) {
      inputs.forEach((numbers, index) => {
        const [from, to] = [allocate(numbers.byteLength), allocate(numbers.byteLength)];
        results[index] = cross(work, numbers, from, to);
        release(to);
        release(from);
      });
    },
    "reused-buffers"(work) {
      inputs.forEach((numbers, index) => (results[index] = cross(work, numbers, input, output)));
    },
    batch(work) {
      results[0] = cross(work, all, input, output);
    },
    "kept-inside"(work) {
      work(input, output, count, factor);
    },
  };
  const way = ways[params.way];
  if (!way) throw new Error(`way must be one of: ${Object.keys(ways).join(", ")}`);
  heap().set(all, input / 4);
  return {
    call: () => way(scale),
    noop: () => way(empty),
    checksum() {
      const parts = results.length > 0 ? results : [heap().subarray(output / 4, output / 4 + count)];
      return parts.flatMap((part) => [...part]).reduce((sum, value) => (sum * 31 + 2 * value) % 2 ** 32, 0);
    },
  };
}
