// One measured process for WebAssembly. To the supervisor it is a worker like any other.

import { loadCell } from "./cell.mjs";
import { describeEnd, Fatal, stackOf } from "./failures.mjs";
import { build } from "./order.mjs";
import { orders, receiveCommand, Refusal, send } from "./protocol.mjs";

/** @type {import("./cell.mjs").Cell | undefined} */
let cell;

/**
 * process.exit can deadlock with a compiler thread, and a sound workload would then hang now and again.
 * @param {"refused" | "trapped" | "torn_down"} reply @param {string} text
 */
function leave(reply, text) {
  send(reply, text);
  process.kill(process.pid, "SIGKILL");
}

/** @param {unknown} error */
function end(error) {
  if (error instanceof Refusal) return leave("refused", build ? `${build}: ${error.message}` : error.message);
  if (!(error instanceof Fatal)) console.error(stackOf(error));
  cell?.publish();
  cell?.sendFigures();
  leave("trapped", describeEnd(error));
}

async function serve() {
  cell = await loadCell();
  send("ready", `Node ${process.versions.node}`);
  for (let command = receiveCommand(); command.get("order") !== orders.finish; command = receiveCommand()) {
    if (command.get("order") !== orders.take_turn) throw new Error(`unknown order ${command.get("order")}`);
    await cell.takeTurn(command);
  }
  await cell.finish();
  leave("torn_down", "");
}

// A promise that never settles is then a hang, where Node would otherwise exit.
setInterval(() => {}, 2 ** 30);
// Emscripten's glue adds handlers of its own, which would end the process with no word of the cause.
process.prependListener("uncaughtException", end);
serve().catch(end);
