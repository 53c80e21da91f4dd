// The manual's links.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { filesIn, inSource, readText } from "../support/project.mjs";

const pages = [inSource("README.md"), inSource("CONTRIBUTING.md"), ...filesIn("docs")].filter((file) =>
  file.endsWith(".md"),
);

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
