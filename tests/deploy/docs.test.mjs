// The manual's links, and its table of thresholds.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { filesIn, inSource, readText } from "../support/project.mjs";

const pages = [
  inSource("README.md"),
  inSource("CONTRIBUTING.md"),
  inSource("CHANGELOG.md"),
  ...filesIn("docs"),
].filter((file) => file.endsWith(".md"));

const proseOf = (page) => readText(page).replace(/^```[^]*?^```/gm, "");

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
    target: file ? path.resolve(path.dirname(page), file) : page,
    anchor,
  }));

test("every link leads to a file, and to a heading in it", () => {
  for (const page of pages) {
    for (const { target, anchor } of linksOf(page)) {
      assert.ok(fs.existsSync(target), `${page}: ${target}`);
      assert.ok(!anchor || anchorsOf(target).includes(anchor), `${page}: ${target}#${anchor}`);
    }
  }
});

test("the README leads to every page", () => {
  const [readme, ...others] = pages;
  const targets = linksOf(readme).map(({ target }) => target);
  assert.deepEqual(
    others.filter((page) => !targets.includes(page)),
    [],
  );
});

const units = {
  kib: "KiB",
  mib: "MiB",
  microseconds: "µs",
  milliseconds: "ms",
  seconds: "s",
  minutes: "min",
  hours: "h",
};

/**
 * A constant as the manual writes it. Any other expression stays as it is, and so matches no row.
 * @param {string} expression
 */
const inWords = (expression) =>
  expression
    .replace(/^(\S+) \* (\w+)$/, (_, amount, unit) => `${amount} ${units[unit]}`)
    .replace(/^std::chrono::(\w+)\((\d+)\)$/, (_, unit, amount) => `${amount} ${units[unit]}`);

test("the table of thresholds has the name and the value of each in the code", () => {
  const code = readText("daemon/analysis/verdict/thresholds.hpp").replace(/\/\/.*/g, "");
  const constants = [...code.matchAll(/(\w+)\s*=\s*([^;]+);/g)];
  assert.equal(constants.length, code.match(/\bconstexpr\b/g)?.length);
  const rows = [...readText("docs/thresholds.md").matchAll(/^\| `(\w+)` \| ([^|]+) \|/gm)];
  assert.deepEqual(
    rows.map(([, name, value]) => `${name}: ${value}`).sort(),
    constants.map(([, name, expression]) => `${name}: ${inWords(expression)}`).sort(),
  );
});
