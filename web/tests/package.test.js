// The package, as a user of Node installs it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { target } from "./support.js";

/** @import { LuaFunction, LuaTable } from "moonphase" */

/** @type {typeof import("moonphase")} */
const { Lua, LuaError, float, multiple, waiting } = await import(`${target}/npm/node.js`);

const VERSIONS = /** @type {const} */ (["5.1", "5.2", "5.3", "5.4", "5.5"]);

const table = (/** @type {unknown} */ value) => /** @type {LuaTable} */ (value);

test("each version runs, beside the others", async () => {
  const states = await Promise.all(VERSIONS.map((version) => Lua.create({ version })));
  const expected = ["Lua 5.1 5", "Lua 5.2 5", "Lua 5.3 5.0", "Lua 5.4 5.0", "Lua 5.5 5.0"];
  assert.deepEqual(states.map((lua) => lua.eval("_VERSION .. ' ' .. 10 / 2")), expected);
  assert.equal((await Lua.create({ version: "5.3", strict: true })).eval("bit32"), undefined);
});

test("bad options are refused", async () => {
  const create = (/** @type {object} */ options) => Lua.create(options);
  await assert.rejects(create({ version: "5.0" }), /'5.0' is not a version/);
  await assert.rejects(create({ timeOut: 5 }), /no option "timeOut"/);
  for (const timeout of [-1, NaN, "5", null]) await assert.rejects(create({ timeout }), RangeError);
  await assert.rejects(create({ memoryLimit: 10 }), { kind: "Memory" });
});

test("integers keep all 64 bits", async () => {
  const lua = await Lua.create();
  assert.deepEqual(lua.run("return math.maxinteger, math.mininteger, (1 << 53) - 1, 1 << 53"), [2n ** 63n - 1n, -(2n ** 63n), 2 ** 53 - 1, 2n ** 53n]);
  const describe = lua.load("return math.type(...) .. ' ' .. ...");
  const described = [2n ** 62n + 1n, 3, float(3), -0, 2 ** 53, 0.5].map((value) => describe.call(value)[0]);
  assert.deepEqual(described, ["integer 4611686018427387905", "integer 3", "float 3.0", "float -0.0", "float 9.007199254741e+15", "float 0.5"]);
  assert.throws(() => describe.call(2n ** 63n), { kind: "Conversion" });
  const old = await Lua.create({ version: "5.1" });
  assert.throws(() => old.globals.set("x", 2n ** 62n + 1n), { kind: "Conversion" });
});

test("strings keep their bytes", async () => {
  const lua = await Lua.create();
  const echo = lua.load("return ...");
  for (const text of ["", "a\0é🌙", "\ufeffmark", Uint8Array.of(0xff, 0)]) assert.deepEqual(echo.call(text), [text]);
});

test("tables are copied in, and come out as handles", async () => {
  const lua = await Lua.create();
  const given = { list: [1, "two", { three: true }], map: new Map([[2, "b"]]) };
  lua.globals.set("given", given);
  assert.deepEqual(table(lua.eval("given")).toJS(), given);
  assert.equal(lua.eval("given"), lua.globals.get("given"));
  const made = lua.createTable([10, 20]);
  made.set(3, 30);
  assert.deepEqual([made.length, made.entries()], [3, [[1, 10], [2, 20], [3, 30]]]);
  made.release();
  assert.throws(() => made.get(1), { kind: "Misuse" });
  assert.throws(() => lua.globals.set("cycle", Object.assign(given, { given })), { kind: "Conversion" });
  const other = await Lua.create();
  assert.throws(() => other.globals.set("x", lua.globals), { kind: "Misuse" });
  assert.deepEqual(lua.run("return 1, 2"), [1, 2]);
});

test("a script's tables cannot overflow the stack or change a prototype", async () => {
  const lua = await Lua.create();
  const copy = /** @type {Record<string, unknown>} */ (table(lua.eval("local t = { __proto__ = { admin = true } } t.me = t return t")).toJS());
  assert.deepEqual([copy.admin, copy.me === copy, Object.keys(copy).sort()], [undefined, true, ["__proto__", "me"]]);
  assert.ok(Array.isArray(table(lua.eval("local t = {} for i = 1, 3e4 do t = { t } end return t")).toJS()));
});

test("functions are called both ways, and other objects only pass through", async () => {
  const lua = await Lua.create();
  const date = new Date();
  lua.globals.set("apply", (/** @type {LuaFunction} */ f, /** @type {number} */ x) => multiple(...f.call(x), date));
  const [sum, same, isEqual, isOpaque] = lua.run("local a, b, d = apply(function(x) return x, x + 1 end, 20) return a + b, d, d == select(2, apply(tostring, 1)), not (d.constructor)");
  assert.deepEqual([sum, isEqual, isOpaque], [41, true, true]);
  assert.equal(same, date);
  lua.preload("source", "return { name = ... }");
  lua.preload("native", () => ({ answer: 42 }));
  assert.deepEqual(lua.run("return require('source').name, require('native').answer"), ["source", 42]);
});

test("errors cross in both directions", async () => {
  const lua = await Lua.create();
  assert.throws(() => lua.run("x =", { name: "bad.lua" }), { kind: "Syntax", message: /^bad\.lua:1:/ });
  const cause = new TypeError("no such user");
  lua.globals.set("fail", () => { throw cause; });
  lua.globals.set("call", (/** @type {LuaFunction} */ f) => f.call());
  assert.match(String(lua.run("return pcall(fail)")[1]), /no such user$/);
  assert.throws(() => lua.run("fail()"), (error) => error instanceof LuaError && error.cause === cause && /script:1/.test(error.traceback));
  assert.throws(() => lua.run("call(function() error({ code = 404 }) end)"), (error) => error instanceof LuaError && table(error.value).get("code") === 404);
  assert.throws(() => lua.run("os.exit(1)"), /no process to exit/);
});

test("no recursion breaks the runtime", async () => {
  for (const version of VERSIONS) {
    const lua = await Lua.create({ version });
    lua.globals.set("call", (/** @type {LuaFunction} */ f) => f.call());
    for (const body of ["return 1 + f()", "call(f)", "string.gsub('a', 'a', f)", "coroutine.wrap(f)()"]) {
      assert.throws(() => lua.run(`local function f() ${body} end f()`), /stack overflow/, body);
    }
    lua.close();
  }
});

test("limits hold, and the state goes on", async () => {
  const endless = "while true do pcall(function() while true do end end) end";
  for (const version of VERSIONS) {
    for (const [limit, code, kind] of /** @type {const} */ ([
      [{ timeout: 30 }, endless, "Timeout"],
      [{ timeout: 30 }, "string.find(('a'):rep(1e4), ('a-'):rep(20) .. 'b')", "Timeout"],
      [{ instructionLimit: 1e5 }, endless, "InstructionLimit"],
      [{ memoryLimit: 1 << 22 }, "local t = {} while true do t[#t + 1] = {} end", "Memory"],
    ])) {
      const lua = await Lua.create({ version, sandbox: true, ...limit });
      assert.throws(() => lua.run(code), { kind });
      assert.deepEqual(lua.run("return io, 1 + 1"), [undefined, 2]);
      lua.close();
    }
  }
});

test("scripts wait for promises", async () => {
  for (const version of VERSIONS) {
    const lua = await Lua.create({ version, timeout: 60_000 });
    lua.globals.set("later", waiting((/** @type {number} */ value) => sleep(1, value)));
    lua.globals.set("refuse", waiting(() => Promise.reject(new Error("refused"))));
    lua.globals.set("unmarked", async () => 1);
    const sum = lua.load("return later(...) + select(2, pcall(later, 1))");
    assert.deepEqual(await Promise.all([sum.callAsync(10), sum.callAsync(20)]), [[11], [21]]);
    await assert.rejects(lua.runAsync("refuse()"), { kind: "External", message: /refused/ });
    await assert.rejects(lua.runAsync("unmarked()"), /waiting\(function\)/);
    assert.throws(() => lua.run("later(1)"), LuaError);
    const abandoned = sum.callAsync(1);
    lua.close();
    await assert.rejects(abandoned, /closed/);
    assert.throws(() => lua.run(""), { kind: "Misuse" });
  }
  const lua = await Lua.create({ timeout: 20 });
  lua.globals.set("never", waiting(() => new Promise(() => {})));
  await assert.rejects(lua.runAsync("never()"), { kind: "Timeout" });
});

test("each state's output goes to its own sink", async () => {
  const written = ["", "", ""];
  const outer = await Lua.create({ stdout: (text) => (written[0] += text), stderr: (text) => (written[2] += text) });
  const inner = await Lua.create({ stdout: (text) => (written[1] += text) });
  outer.globals.set("inner", () => void inner.run("io.write('inner')"));
  outer.run("io.stdout:setvbuf('full') io.write('\\xc3') inner() print('\\xa9') warn('@on') warn('w')");
  assert.deepEqual(written, ["é\n", "inner", "Lua warning: w\n"]);
  const failing = await Lua.create({ stdout: () => assert.fail("sink") });
  assert.throws(() => failing.run("print(1)"), /sink/);
  assert.equal(outer.eval("1"), 1);
});

test("a sink cannot use a state, and a script cannot catch its error", async () => {
  const other = await Lua.create();
  const entering = await Lua.create({ stdout: () => void other.eval("1") });
  assert.throws(() => entering.run("print(1)"), { kind: "Misuse" });
  assert.equal(other.eval("1"), 1);
  const limited = await Lua.create({ stdout: () => assert.fail("quota") });
  limited.globals.set("name", () => "x");
  assert.throws(() => limited.run("print(1) return pcall(name)"), /quota/);
});

test("releasing an argument leaves the handles that the host keeps", async () => {
  const lua = await Lua.create();
  lua.globals.set("take", (/** @type {LuaTable} */ table) => table.release());
  lua.run("x = 1 take(_G)");
  assert.equal(lua.globals.get("x"), 1);
});

test("a script that keeps yielding lets timers run", async () => {
  const lua = await Lua.create();
  setTimeout(() => lua.globals.set("done", true), 1);
  assert.deepEqual(await lua.runAsync("while not done do coroutine.yield() end return 1"), [1]);
});

test("what neither side holds is freed", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const lua = await Lua.create();
  const object = (() => new WeakRef(/** @type {object} */ (lua.load("return ...").call(new Date())[0])))();
  lua.run("return setmetatable({}, { __gc = function() is_freed = true end })");
  for (let round = 0; round < 50 && (object.deref() || !lua.eval("is_freed")); round++) {
    await sleep(1);
    collect();
    lua.collectGarbage();
  }
  assert.deepEqual([object.deref(), lua.eval("is_freed")], [undefined, true]);
});

test("the manual's examples have the right types, and run", (context) => {
  const folder = mkdtempSync(`${tmpdir()}/moonphase-`);
  context.after(() => rmSync(folder, { recursive: true }));
  mkdirSync(`${folder}/node_modules`);
  symlinkSync(`${target}/npm`, `${folder}/node_modules/moonphase`);
  const examples = [...readFileSync(`${target}/npm/README.md`, "utf8").matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);
  assert.ok(examples.length > 0);
  examples.forEach((code, index) => writeFileSync(`${folder}/${index}.mts`, code));
  const compiler = `${import.meta.dirname}/../node_modules/.bin/tsc`;
  const run = (/** @type {string} */ program, /** @type {string[]} */ ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });
  run(compiler, "--strict", "--module", "nodenext", "--target", "es2022", ...examples.map((_, index) => `${index}.mts`));
  examples.forEach((code, index) => {
    const promised = [...code.matchAll(/\/\/ prints (.*)/g)].map(([, line]) => `${line}\n`);
    assert.equal(run(process.execPath, `${index}.mjs`), promised.join(""));
  });
});
