// One build of a workload, taking turns as worker/cell.cpp does.

import { fstatSync, readSync } from "node:fs";
import { setImmediate as otherWork } from "node:timers/promises";
import { makeBoundaryTimer } from "./boundary.mjs";
import { CallLoop } from "./call_loop.mjs";
import { ColdCosts } from "./cold_costs.mjs";
import { loadDriver } from "./driver.mjs";
import { Engine } from "./engine.mjs";
import { Fatal } from "./failures.mjs";
import { GlueCounter } from "./glue_counter.mjs";
import { HeapCounts } from "./heap_counts.mjs";
import { loadModule } from "./module.mjs";
import { driver, order } from "./order.mjs";
import { Page } from "./page.mjs";
import { descriptors, send, shapes, sleep, Struct } from "./protocol.mjs";
import { Sampler } from "./sampler.mjs";

/**
 * @import { Call } from "./call_loop.mjs"
 *
 * @typedef {object} Subject What is soaked: a module's exports, or what a driver's setup gave.
 * @property {Call} call
 * @property {Call} [noop]
 * @property {() => unknown} [checksum]
 * @property {() => unknown} [teardown]
 * @property {() => {subject: Subject, instantiateMilliseconds: number}} [fresh] Makes another instance.
 */

// In milliseconds. The page is written, and a halt is seen, once a slice.
const slice = 10;
const longestNap = 10;
const longestBacklog = 1000;
const figuresInterval = 500;

function readInputs() {
  if (!order.hasInputs) return [];
  const packed = Buffer.allocUnsafeSlow(fstatSync(descriptors.inputs).size);
  for (let at = 0; at < packed.length;)
    at += readSync(descriptors.inputs, packed, at, Math.min(packed.length - at, 2 ** 30), at);
  return Array.from({ length: Number(packed.readBigUInt64LE(0)) }, (_, index) => {
    const span = new Struct("InputSpan", packed.subarray(8 + index * shapes.InputSpan.bytes));
    return packed.subarray(span.get("offset"), span.get("offset") + span.get("size"));
  });
}

/** An i32 arrives with a sign, which the module did not mean. @param {unknown} value */
function asChecksum(value) {
  if (typeof value === "bigint") return value;
  if (typeof value !== "number" || !Number.isInteger(value))
    throw new Fatal("gave a checksum that is not a whole number");
  return value < 0 && value >= -(2 ** 31) ? value >>> 0 : value;
}

/** Sets the workload up. Throws a Refusal if it cannot run. */
export async function loadCell() {
  const engine = new Engine();
  const glue = new GlueCounter();
  if (order.role === "twin") engine.wrapExports = (exports) => glue.wrap(exports);
  engine.memory.onRise = () => {
    if (engine.memory.bytes > order.memoryLimit) awaitKill({ memory_bytes: engine.memory.bytes });
  };
  const began = performance.now();
  const subject = driver ? await loadDriver(engine, glue) : loadModule(engine);
  const instantiate = engine.instantiateMilliseconds;
  const setUp = performance.now() - began - engine.overheadMilliseconds;
  engine.endSetUp();
  const cell = new Cell(engine, glue, subject, new ColdCosts({ instantiate, setUp }));
  await cell.prepare();
  return cell;
}

/** The supervisor ends a process that is over its limit. @param {Record<string, number | undefined>} figures */
function awaitKill(figures) {
  send("wasm_figures", new Struct("WasmFigures").set(figures).bytes);
  for (;;) sleep(Infinity);
}

export class Cell {
  #engine;
  #glue;
  #subject;
  #cold;
  #inputs = readInputs();
  #page = new Page();
  #loop;
  #sampler;
  /** @type {Awaited<ReturnType<typeof makeBoundaryTimer>> | undefined} */
  #boundary;
  #calling = false;
  #lastGrowthCall = 0;
  #nextCheckpoint = order.role === "twin" ? Infinity : 1;
  #paceOrigin = 0;
  #figuresSent = 0;

  /** @param {Engine} engine @param {GlueCounter} glue @param {Subject} subject @param {ColdCosts} cold */
  constructor(engine, glue, subject, cold) {
    this.#engine = engine;
    this.#glue = Object.assign(glue, { allocations: 0, frees: 0, bytes: 0 });
    this.#subject = subject;
    this.#cold = cold;
    const words = this.#page.latencyWords;
    this.#loop = new CallLoop(subject.call, this.#inputs, words, order.secondsPerTick);
    const heap = order.counts ? new HeapCounts(engine.exportsAtSetUp) : undefined;
    if (order.role === "twin") this.#loop.afterCall = (skipped) => heap?.afterCall(skipped);
    this.#sampler = new Sampler(this.#loop, words, engine.memory, heap);
    engine.memory.onRise = () => {
      this.#lastGrowthCall = this.#loop.calls + Number(this.#calling);
      if (engine.memory.bytes <= order.memoryLimit) return;
      this.publish();
      awaitKill(this.#figures());
    };
  }

  async prepare() {
    const { noop } = this.#subject;
    if (noop && order.role === "timed") {
      this.#boundary = await makeBoundaryTimer(noop, this.#inputs, this.#page.latencyWords.length);
    }
    this.#sampler.sendSample();
    this.sendFigures();
  }

  publish() {
    this.#page.publish(this.#loop, this.#calling);
  }

  /** @param {Struct} command */
  async takeTurn(command) {
    const [turn, untilCall] = [command.get("turn"), command.get("until_call")];
    order.memoryLimit = command.get("memory_limit");
    const stride = command.get("sample_stride") || Infinity;
    const loop = this.#loop;
    const callsBefore = loop.calls;
    if (order.rate > 0 && (turn === 1 || order.waitsForTurns)) {
      // After a wait, the next call is due a full period from now, or the rate would be exceeded.
      this.#paceOrigin = performance.now() - (1000 * (loop.calls - (turn === 1 ? 0 : 1))) / order.rate;
    }
    while (loop.calls < untilCall && this.#page.haltedTurn() !== turn) {
      const nextSample = (Math.floor(loop.calls / stride) + 1) * stride;
      const nextMark = order.countMarks.find((mark) => mark > loop.calls) ?? Infinity;
      await this.#runSlice(Math.min(untilCall, nextSample, nextMark, this.#nextCheckpoint));
      if (loop.calls === nextMark) this.#sampler.sendCounts();
      if (loop.calls >= this.#nextCheckpoint) {
        if (loop.calls === 1 && loop.skippedCalls === 0)
          this.#cold.own.firstCall = loop.totalTicks() * order.secondsPerTick * 1000;
        this.#sampler.sendCheckpoint();
        this.#nextCheckpoint *= 2;
      }
      if (loop.calls >= nextSample) this.#sampler.sendSample();
      if (performance.now() - this.#figuresSent > figuresInterval) this.sendFigures();
    }
    if (command.get("sample_at_end") !== 0 && loop.calls !== this.#sampler.lastSampledCall)
      this.#sampler.sendSample();
    const done = this.#sampler.turnDone();
    if (command.get("checksum_at_end") !== 0) done.set(await this.#checksum());
    await this.#boundary?.measure(loop.calls - callsBefore);
    this.sendFigures();
    send("turn_done", done.bytes);
  }

  async finish() {
    this.#sampler.sendSample();
    const { fresh, teardown } = this.#subject;
    if (fresh && order.timesFreshInstances && this.#loop.failedCalls === 0)
      this.#cold.addFreshInstances(fresh, this.#inputs[0], this.#engine.memory.bytes);
    this.sendFigures();
    await teardown?.();
  }

  sendFigures() {
    this.#figuresSent = performance.now();
    send("wasm_figures", new Struct("WasmFigures").set(this.#figures()).bytes);
  }

  /** Makes the calls that are due, up to `untilCall`, or waits a little for the next. @param {number} untilCall */
  async #runSlice(untilCall) {
    const began = performance.now();
    let due = Infinity;
    if (order.rate > 0) {
      const offset = (1000 * this.#loop.calls) / order.rate;
      this.#paceOrigin = Math.max(this.#paceOrigin, began - longestBacklog - offset);
      due = Math.floor(((began - this.#paceOrigin) * order.rate) / 1000) + 1;
      if (due <= this.#loop.calls) sleep(Math.min(longestNap, this.#paceOrigin + offset - began));
    }
    if (due > this.#loop.calls) {
      this.#calling = true;
      this.publish();
      await this.#loop.run(Math.min(untilCall, due), began + slice);
      this.#calling = false;
      this.publish();
    }
    // A package's timers and finalizers run here, as they would between a server's requests.
    if (driver) await otherWork();
    this.#engine.memory.look();
    this.#sampler.runningMilliseconds += performance.now() - began;
  }

  async #checksum() {
    const { checksum } = this.#subject;
    return checksum ? { has_checksum: 1, checksum: asChecksum(await checksum()) } : {};
  }

  #figures() {
    const [engine, glue, { calls }] = [this.#engine, this.#glue, this.#loop];
    const { memory } = engine;
    return {
      module_bytes: engine.moduleBytes,
      module_gzip_bytes: order.role === "timed" && calls > 0 ? engine.gzipBytes() : undefined,
      compile_ns: engine.compileMilliseconds * 1e6,
      ...this.#cold.figures(),
      initial_memory_bytes: memory.initialBytes,
      memory_bytes: memory.bytes,
      ...(engine.seesEveryGrow && {
        growth_steps: memory.growthSteps,
        growth_ns: memory.growthMilliseconds * 1e6,
      }),
      last_growth_call: this.#lastGrowthCall,
      ...this.#boundary?.figures(),
      ...(glue.sees && {
        glue_calls: calls,
        glue_allocations: glue.allocations,
        glue_frees: glue.frees,
        glue_bytes: glue.bytes,
      }),
    };
  }
}
