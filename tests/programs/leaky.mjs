// As leaky.c, in JavaScript. Usage: node leaky.mjs SETTING BYTES SEED
const [setting, rate, seed] = [process.argv[2], Number(process.argv[3]), Number(process.argv[4])];
let state = seed + 1;
const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
const block = (bytes) => new Array(bytes >> 3).fill(0.5);

const working = Array.from({ length: 2000 + below(6000) }, () => block(16 + below(1000)));
const cache = new Array(3000 + below(3000)).fill(null);
const batchSize = 2000 + below(3000);
const batch = [];
const kept = [];
const start = performance.now();
setInterval(() => {
  for (let step = 0; step < 20; ++step) {
    working[below(working.length)] = block(16 + below(1000));
    if (setting === "cache") cache[below(cache.length)] = block(16 + below(4000));
    if (setting === "sawtooth") batch.push(block(8000));
  }
  if (batch.length >= batchSize) batch.length = 0;
  while (1000 * kept.length < (rate * (performance.now() - start)) / 1000) kept.push(block(1000));
}, 10);
