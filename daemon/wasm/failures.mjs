// Tells a failed call, after which the soak goes on, from the end of the instance.

/** Ends the process as a crash. Its message is a clause that follows "the process". */
export class Fatal extends Error {}

/** @param {unknown} error */
function isTrap(error) {
  const overflow = error instanceof RangeError && /call stack size/.test(error.message);
  return overflow || error instanceof WebAssembly.RuntimeError;
}

/** A trap skips the module's own clean-up, so nothing after it means anything. @param {unknown} error */
export function isFatal(error) {
  return error instanceof Fatal || isTrap(error);
}

/** @param {unknown} error */
export function describeThrown(error) {
  if (error instanceof Error) return error.message;
  return typeof error === "object" && error !== null ? Object.prototype.toString.call(error) : String(error);
}

/** As a clause that follows "the process". @param {unknown} error */
export function describeEnd(error) {
  if (error instanceof Fatal) return error.message;
  return `${isTrap(error) ? "trapped" : "threw"} (${describeThrown(error)})`;
}

/** The stack down to the host's own frames. @param {unknown} error */
export function stackOf(error) {
  const host = new URL(".", import.meta.url).href;
  const lines = error instanceof Error ? (error.stack ?? "").split("\n") : [];
  return lines.filter((line) => !line.includes(host) && !/\bnode:|<anonymous>\)$/.test(line)).join("\n");
}
