// Asks the kernel how much of linear memory is resident. smaps would tell too, but walks all of Node's pages.

import { openSync, readFileSync, readSync } from "node:fs";

// An engine puts gigabytes of guard pages right after each memory, which tells it from every other mapping.
const writableThenGuard = /^(\w+)-(\w+) rw-p 0+ 00:00 0 .*\n\2-(\w+) ---p/gm;
const leastGuardBytes = 2 ** 31;

// In the upper half of an entry of pagemap: present, and not the page of zeros that a mere read maps.
const presentAndOwn = (1 << 31) | (1 << 24);
const entries = new Int32Array(2 * 16384);

function openPagemap() {
  try {
    const pageBytes =
      1024 * Number(/^KernelPageSize: +(\d+)/m.exec(readFileSync("/proc/self/smaps", "latin1"))?.[1]);
    return { descriptor: openSync("/proc/self/pagemap", "r"), pageBytes };
  } catch {
    // Some sandboxes have none.
    return undefined;
  }
}

const pagemap = openPagemap();

/** @param {NonNullable<typeof pagemap>} map @param {{start: number, size: number}} range */
function residentBytesIn({ descriptor, pageBytes }, { start, size }) {
  let pages = 0;
  for (let done = 0; done < size; done += (entries.length / 2) * pageBytes) {
    const wanted = Math.min(entries.byteLength, ((size - done) / pageBytes) * 8);
    const got = readSync(descriptor, entries, 0, wanted, ((start + done) / pageBytes) * 8);
    for (let at = 1; at < got / 4; at += 2) pages += Number((entries[at] & presentAndOwn) === presentAndOwn);
  }
  return pages * pageBytes;
}

/**
 * Unknown unless the memories can be told from Node's own by their sizes.
 * @param {number[]} sizes
 */
export function touchedBytesOf(sizes) {
  if (!pagemap) return undefined;
  const distinct = new Set(sizes);
  const ranges = [...readFileSync("/proc/self/maps", "latin1").matchAll(writableThenGuard)]
    .map((match) => match.slice(1).map((address) => parseInt(address, 16)))
    .filter(([start, end, guardEnd]) => guardEnd - end >= leastGuardBytes && distinct.has(end - start))
    .map(([start, end]) => ({ start, size: end - start }));
  if (ranges.length !== sizes.length) return undefined;
  return ranges.reduce((sum, range) => sum + residentBytesIn(pagemap, range), 0);
}
