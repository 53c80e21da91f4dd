// The buckets of base/histogram.hpp.

/** @param {number} ticks Not negative. @returns {number} */
export function bucketOf(ticks) {
  if (ticks >= 2 ** 30) return 32 + bucketOf(ticks / 2);
  const shift = 26 - Math.clz32(ticks | 32);
  return shift * 32 + (ticks >> shift);
}

/** @param {Uint32Array} words The low and the high half of each counter. @param {number} ticks */
export function countIn(words, ticks) {
  const low = 2 * bucketOf(ticks + 0.5);
  if (words[low]++ === 0xffffffff) words[low + 1]++;
}

/** @param {number} bucket */
export function middleOf(bucket) {
  const shift = bucket < 64 ? 0 : (bucket >> 5) - 1;
  return (bucket - shift * 32) * 2 ** shift + (2 ** shift - 1) / 2;
}

/** @param {Uint32Array} words The low and the high half of each counter. */
export function countsIn(words) {
  const counts = new Float64Array(words.length / 2);
  for (let at = 0; at < counts.length; at++) counts[at] = words[2 * at] + words[2 * at + 1] * 2 ** 32;
  return counts;
}

/**
 * The smallest time that `share` of the calls do not exceed.
 * @param {Float64Array} counts @param {number} share
 */
export function quantile(counts, share) {
  let total = 0;
  for (let bucket = 0; bucket < counts.length; bucket++) total += counts[bucket];
  let left = Math.ceil(share * total - 1e-7);
  for (let bucket = 0; total > 0; bucket++) {
    if ((left -= counts[bucket]) <= 0) return middleOf(bucket);
  }
  return undefined;
}
