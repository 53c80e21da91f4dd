// What the tests that run in Node have in common.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import YAML from "yaml";

export const sourceDir = fileURLToPath(new URL("../..", import.meta.url));
export const buildDir = process.env.HEAPSOAK_BUILD_DIR ?? path.join(sourceDir, "build");

export const inSource = (...parts) => path.join(sourceDir, ...parts);
export const readText = (file) => fs.readFileSync(path.resolve(sourceDir, file), "utf8");
export const readYaml = (file) => YAML.parse(readText(file));
export const filesIn = (folder) => fs.readdirSync(inSource(folder)).map((name) => inSource(folder, name));

export function temporaryFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "heapsoak-test-"));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * Gives the standard output, and throws unless the exit status is one of those allowed.
 * @param {string[]} command
 * @param {import("node:child_process").SpawnSyncOptions & {statuses?: number[], encoding?: "utf8"}} options
 */
export function run([program, ...words], { statuses = [0], ...options } = {}) {
  const result = spawnSync(program, words, { encoding: "utf8", cwd: sourceDir, ...options });
  if (statuses.includes(result.status)) return result.stdout;
  throw new Error(
    `${program} ${words.join(" ")}: ${result.error ?? result.status}\n${result.stdout}${result.stderr}`,
  );
}
