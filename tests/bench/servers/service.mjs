// A healthy web service. Usage: node service.mjs PORT
import { createServer } from "node:http";

createServer((request, response) => {
  response.end(JSON.stringify(Array.from({ length: 50 }, (_, row) => ({ path: request.url, row }))));
}).listen(Number(process.argv[2]), "127.0.0.1");
