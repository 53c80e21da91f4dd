// What the supervisor asks of this process. supervisor/wasm_launch.cpp writes the command line:
// host.mjs LABEL BUILD DRIVER ORDER [NAME=VALUE...]

/**
 * A C++ struct: its size, its first bytes as constructed, and each member's offset and size.
 * @typedef {{bytes: number, blank: string, fields: Record<string, [number, number]>}} Shape
 *
 * @typedef {object} Layout
 * @property {Record<string, Shape>} shapes
 * @property {Record<"commands" | "replies" | "page" | "inputs", number>} descriptors
 * @property {Record<"take_turn" | "finish", number>} orders
 * @property {Record<string, number>} replies
 *
 * @typedef {object} Order
 * @property {Layout} layout
 * @property {string} name The build's.
 * @property {"timed" | "twin" | "young"} role
 * @property {boolean} counts Whether this is a counting build.
 * @property {number[]} countMarks The calls at which it tells its counts.
 * @property {boolean} timesFreshInstances
 * @property {string} seed
 * @property {number} arenaBytes
 * @property {number} rate Calls a second; 0 is flat out.
 * @property {boolean} waitsForTurns
 * @property {boolean} hasInputs
 * @property {boolean} takesInputs Also in a preflight check, which has none.
 * @property {number} memoryLimit
 * @property {number} secondsPerTick
 */

const [, buildPath, driverPath, orderText, ...settings] = process.argv.slice(2);
if (orderText === undefined) {
  console.error("This host is started by heapsoak, not by hand.");
  process.exit(2);
}

/** @type {Order} */
export const order = JSON.parse(orderText);
/** Empty if a driver loads a module of its own choice. */
export const build = buildPath;
/** Empty if there is none. */
export const driver = driverPath;
/** @type {[string, string][]} */
export const params = settings.map((text) => {
  const at = text.indexOf("=");
  return [text.slice(0, at), text.slice(at + 1)];
});
