// SQLite, through sql.js's own glue. With `free: false` its statements are never freed.

import { createRequire } from "node:module";

const rows = 100;

/** @param {{build: string, params: Record<string, string>, seed: number}} host */
export async function setup({ build, params, seed }) {
  // The glue lies beside the module.
  const initSqlJs = createRequire(build)("./sql-wasm.js");
  const { Database } = await initSqlJs({ locateFile: () => build });
  const database = new Database();
  database.run("CREATE TABLE squares (root INTEGER PRIMARY KEY, square INTEGER)");
  for (let root = 0; root < rows; root++)
    database.run("INSERT INTO squares VALUES (?, ?)", [root, root * root]);
  const frees = params.free !== "false";
  let root = seed;
  return {
    call() {
      root = (root + 1) % rows;
      const statement = database.prepare("SELECT square FROM squares WHERE root = ?");
      const [square] = statement.get([root]);
      if (frees) statement.free();
      if (square !== root * root) throw new Error(`the square of ${root} came out as ${square}`);
    },
  };
}
