// A user's script that calls a package through the package's own glue.

import { pathToFileURL } from "node:url";
import { describeThrown, isFatal, stackOf } from "./failures.mjs";
import { compileBuild, start } from "./module.mjs";
import { build, driver, order, params } from "./order.mjs";
import { Refusal } from "./protocol.mjs";

/** @import { Subject } from "./cell.mjs" */
/** @import { Engine } from "./engine.mjs" */
/** @import { GlueCounter } from "./glue_counter.mjs" */

/** @param {Engine} engine @param {GlueCounter} glue @returns {Promise<Subject>} */
async function setUp(engine, glue) {
  const script = await import(pathToFileURL(driver).href);
  const { setup, allocatorExports } = "setup" in script ? script : (script.default ?? {});
  if (typeof setup !== "function") throw new Refusal(`${driver} does not export a function \`setup\``);
  glue.name(allocatorExports ?? {});
  const subject = await setup({
    build: build || undefined,
    name: order.name,
    params: Object.fromEntries(params),
    seed: Number(order.seed),
    /** @param {WebAssembly.Imports} more */
    instantiate(more = {}) {
      if (!build) throw new Refusal("instantiate() needs the workload to have `builds`");
      const module = compileBuild(engine);
      return start(module, more, (imports) => engine.instantiate(module, imports));
    },
  });
  if (typeof subject?.call !== "function")
    throw new Refusal(`setup() in ${driver} gave no function \`call\``);
  if (engine.exportsAtSetUp.length === 0) {
    throw new Refusal(`setup() in ${driver} instantiated no WebAssembly, so there is no memory to watch`);
  }
  const [call, noop, checksum, teardown] = ["call", "noop", "checksum", "teardown"].map((name) =>
    subject[name]?.bind(subject),
  );
  return { call, noop, checksum, teardown };
}

/** @param {Engine} engine @param {GlueCounter} glue */
export async function loadDriver(engine, glue) {
  try {
    return await setUp(engine, glue);
  } catch (error) {
    // Emscripten's glue reports a file that it cannot compile or link as an abort.
    const wrapsBadFile = /CompileError|LinkError/.test(describeThrown(error));
    if (error instanceof Refusal || (isFatal(error) && !wrapsBadFile)) throw error;
    console.error(stackOf(error));
    throw new Refusal(`${driver} threw: ${describeThrown(error)}`);
  }
}
