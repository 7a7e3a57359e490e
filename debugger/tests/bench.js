// The processor time of each benchmark program under the debugger, as a multiple of that with `lua --no-jit`.
//
// Each gets one more function, which is never called and has a breakpoint.

import { ok } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { log } from "node:console";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { argv } from "node:process";

import { Editor } from "./editor.js";
import { MOONPHASE, ROOT } from "./support.js";

const luaVersion = argv[2] ?? "5.4";

/** The processor time of the children that process `id` waits for during `work`. */
async function timed(id, work) {
  const ticks = () => {
    const [user, system] = readFileSync(`/proc/${id}/stat`, "utf8").split(" ").slice(15, 17);
    return Number(user) + Number(system);
  };
  const start = ticks();
  await work();
  return ticks() - start;
}

async function measure(code, options) {
  const endings = [];
  const owner = { after: (ending) => endings.push(ending) };
  const editor = await Editor.open(owner, `local function unused()\nreturn\nend ${code}`, { luaVersion, options });
  ok((await editor.breakAt([2]))[0].verified);
  const debugged = await timed(editor.adapter.pid, async () => ok((await editor.begin()) === "exit 0"));
  const words = [`--version-target=${luaVersion}`, "--no-jit", "main.lua"];
  const run = () => execFileSync(join(dirname(MOONPHASE), "lua"), words, { cwd: editor.cwd, encoding: "utf8" });
  const plain = await timed("self", () => ok(run() === editor.output.stdout));
  endings.forEach((ending) => ending());
  await once(editor.adapter, "exit");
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
