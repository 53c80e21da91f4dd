// The units in deploy/systemd, under systemd's own verifier.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { buildDir, filesIn, readText, temporaryFolder } from "../support/project.mjs";

const folder = temporaryFolder();

// The verifier wants each program to exist.
function verify(change) {
  const units = filesIn("deploy/systemd").map((file) => {
    const copy = path.join(folder, path.basename(file));
    const text = readText(file).replaceAll("/usr/bin/heapsoak", `"${buildDir}/heapsoak"`);
    fs.writeFileSync(copy, change(text));
    return copy;
  });
  return spawnSync("systemd-analyze", ["verify", "--recursive-errors=no", ...units], { encoding: "utf8" });
}

test("the units are clean", () => {
  const { status, stderr } = verify((text) => text);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
});

test("a misspelled key would be noticed", () => {
  assert.notEqual(verify((text) => text.replace("WatchdogSec", "WatchdogSecs")).status, 0);
});
