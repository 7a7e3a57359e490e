// Times the benchmark programs under the debugger, as multiples of their times with `lua --no-jit`.
//
// Each gets one more function, which is never called and has a breakpoint.

import { ok } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { log } from "node:console";
import { readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { performance } from "node:perf_hooks";
import { argv } from "node:process";

import { Editor } from "./editor.js";
import { MOONPHASE, ROOT } from "./support.js";

const luaVersion = argv[2] ?? "5.4";

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function measure(code, options) {
  const endings = [];
  const owner = { after: (ending) => endings.push(ending) };
  const editor = await Editor.open(owner, `local function unused()\nreturn\nend ${code}`, { luaVersion, options });
  ok((await editor.breakAt([2]))[0].verified);
  const debugged = await timed(async () => ok((await editor.begin()) === "exit 0"));
  const words = [`--version-target=${luaVersion}`, "--no-jit", "main.lua"];
  const run = () => execFileSync(join(dirname(MOONPHASE), "lua"), words, { cwd: editor.cwd, encoding: "utf8" });
  const plain = await timed(() => ok(run() === editor.output.stdout));
  endings.forEach((ending) => ending());
  return debugged / plain;
}

const rows = [];
log("program\tnative code\t--no-jit");
for (const group of ["objects", "kernels", "features"]) {
  const folder = join(ROOT, "suites/benchmarks", group);
  for (const name of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".lua"))) {
    const code = readFileSync(join(folder, name), "utf8");
    rows.push([await measure(code, []), await measure(code, ["--no-jit"])]);
    log([name, ...rows.at(-1).map((ratio) => ratio.toFixed(2))].join("\t"));
  }
}
const columns = [0, 1].map((column) => rows.map((row) => row[column]));
const mean = (ratios) => Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
log(["geometric mean", ...columns.map((ratios) => mean(ratios).toFixed(2))].join("\t"));
log(["worst", ...columns.map((ratios) => Math.max(...ratios).toFixed(2))].join("\t"));
