// Handles made-up requests, whose garbage makes a sawtooth. With "leak" it keeps a part of each.

const leaks = process.argv[2] === "leak";
const recent = new Array(2000);
let kept = null;
let handled = 0;
setInterval(() => {
  for (let number = 0; number < 300; number++) {
    const request = JSON.parse(JSON.stringify({ id: handled, path: `/item/${number}`, tags: [1, 2, 3] }));
    recent[handled++ % recent.length] = request;
    if (leaks) kept = { kept, tags: request.tags };
  }
}, 2);
