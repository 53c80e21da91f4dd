// Grows under a key that is made as it runs, in so many objects that a snapshot is large.
const tenants = { [["zz", "key"].join("_")]: { events: [] } };
const ballast = Array.from({ length: 150_000 }, (_, turn) => ({ turn, pair: [turn, turn] }));

function record() {
  for (const name in tenants) tenants[name].events.push(new Array(2000).fill(ballast.length));
}

setInterval(record, 20);
