// Checks data against published TypeScript types, by compiling it.
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

import { temporaryFolder } from "./project.mjs";

export function typeErrors(lines, paths = {}) {
  const file = path.join(temporaryFolder(), "checked.ts");
  fs.writeFileSync(file, lines.join("\n"));
  const program = ts.createProgram([file], {
    strict: true,
    skipLibCheck: true,
    types: [],
    lib: ["lib.es5.d.ts"],
    paths,
  });
  return ts
    .getPreEmitDiagnostics(program)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, " "));
}
