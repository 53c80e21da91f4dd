// A service on Express that keeps so many bytes a second. Usage: node express.cjs BYTES PORT
const express = require("express");

const [rate, port] = process.argv.slice(2).map(Number);
const audit = [];
function remember(path) {
  while (200 * audit.length < rate * process.uptime())
    audit.push([path, ...new Array(17).fill(audit.length)].slice());
}

express()
  .get("/:key", (request, response) => {
    remember("/");
    response.json(Array.from({ length: 50 }, (_, row) => ({ key: request.params.key, row })));
  })
  .listen(port, "127.0.0.1");
