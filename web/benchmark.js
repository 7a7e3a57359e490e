// `node benchmark.js [NAME...]` times the package beside wasmoon, which is PUC-Lua 5.4 as WebAssembly.
// It needs `web/build`. Each run has a process of its own, and only the script is timed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { resolve } from "node:path";

const ROUNDS = 3;
const GROUPS = ["kernels", "objects", "features"];

const root = resolve(import.meta.dirname, "..");
const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

/** @type {Record<string, () => Promise<(code: string) => unknown>>} */
const engines = {
  async moonphase() {
    /** @type {typeof import("moonphase")} */
    const { Lua } = await import(`${target}/npm/node.js`);
    const lua = await Lua.create({ version: "5.4" });
    return (code) => lua.run(code);
  },
  async wasmoon() {
    const { LuaFactory } = await import("wasmoon");
    const lua = await new LuaFactory().createEngine();
    return (code) => lua.doStringSync(code);
  },
};

/** Prints what the program does, and then the processor time of all threads in microseconds. */
async function runOne(/** @type {string} */ engine, /** @type {string} */ path) {
  const run = await engines[engine]();
  const code = readFileSync(path, "utf8");
  const start = process.cpuUsage();
  run(code);
  const { user, system } = process.cpuUsage(start);
  console.log(user + system);
}

/** The median time of each engine, in milliseconds. */
function compare(/** @type {string} */ path) {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const runs = Object.keys(engines).map((engine) =>
      execFileSync(process.execPath, [import.meta.filename, "--run", engine, path], { encoding: "utf8" }).trim().split("\n"),
    );
    const times = runs.map((lines) => Number(lines.pop()) / 1000);
    assert.deepEqual(runs[0], runs[1], path);
    return times;
  });
  return [0, 1].map((engine) => rounds.map((times) => times[engine]).sort((a, b) => a - b)[ROUNDS >> 1]);
}

function compareAll(/** @type {string[]} */ names) {
  const folder = `${root}/suites/benchmarks`;
  const programs = GROUPS.flatMap((group) => readdirSync(`${folder}/${group}`, { encoding: "utf8", recursive: true }).map((name) => `${group}/${name}`))
    .filter((name) => name.endsWith(".lua") && (!names.length || names.some((part) => name.includes(part))))
    // The package has no files.
    .filter((name) => !/\b(io\.(open|tmpfile|lines)|os\.tmpname)\b/.test(readFileSync(`${folder}/${name}`, "utf8")));
  const speeds = programs.map((name) => {
    const [ours, theirs] = compare(`${folder}/${name}`);
    console.log(`${name.padEnd(44)}${ours.toFixed(0).padStart(7)} ms${theirs.toFixed(0).padStart(7)} ms${(theirs / ours).toFixed(2).padStart(7)}x`);
    return theirs / ours;
  });
  console.log(`geometric mean of ${speeds.length}: ${(speeds.reduce((product, speed) => product * speed) ** (1 / speeds.length)).toFixed(2)}x`);
}

const [first, ...rest] = process.argv.slice(2);
if (first === "--run") await runOne(rest[0], rest[1]);
else compareAll(process.argv.slice(2));
