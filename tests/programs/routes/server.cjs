// As ../routes.c. Usage: server.cjs PORT BYTES [HOW:ROUTE...]
const http = require("node:http");

const size = Number(process.argv[3]);
const planted = new Set(process.argv.slice(4));
const signature = `f${String(process.pid).padStart(7, "0")}f`;
/** @type {number[][]} */
const hoard = [];
/** @type {number[][]} */
const cache = [];
/** @type {Map<string, number[]>} */
const seen = new Map();
/** @type {Map<string, number[]>} */
const items = new Map();
let made = 0;
let cached = 0;

/** @param {number} bytes */
function block(bytes) {
  return new Array(Math.ceil(bytes / 8)).fill(0.5);
}

/**
 * @param {http.IncomingMessage} request
 * @param {string} route
 * @param {string} id
 */
function serveRoute(request, route, id) {
  const holds = {
    always: true,
    session: request.headers.cookie?.includes(signature),
    header: "x-debug" in request.headers,
    query: request.url?.includes("trace="),
  };
  if (Object.entries(holds).some(([how, held]) => held && planted.has(`${how}:${route}`)))
    hoard.push(block(size));
  if (planted.has(`new:${route}`) && !seen.has(id)) seen.set(id, block(size));
}

http
  .createServer((request, reply) => {
    const [, first, second, third] = (request.url ?? "").split("?")[0].split("/");
    if (first === "api") serveRoute(request, second.slice(1), third);
    if (first === "cached") cache[cached++ % 300] = block(1000);
    if (first === "login")
      reply.setHeader("Set-Cookie", `sid=${Math.random().toString(16).slice(2, 10)}${signature}; Path=/`);
    if (request.method === "DELETE" && !items.delete(second)) reply.statusCode = 404;
    const makes = first === "items" && request.method === "POST";
    if (makes) items.set(String(++made), block(5000));
    reply.end(makes ? `{"id": ${made}}` : "ok");
  })
  .listen(Number(process.argv[2]), "127.0.0.1");
