// Looking into a stopped program, and changing it.

import { deepEqual, equal, match, rejects } from "node:assert/strict";
import { test } from "node:test";

import { Editor } from "./editor.js";
import { VERSIONS, values } from "./support.js";

async function stopAt(t, line, code, configuration) {
  const editor = await Editor.open(t, code, configuration);
  await editor.breakAt([line]);
  equal(await editor.begin(), `breakpoint ${line}`);
  return editor;
}

for (const luaVersion of VERSIONS) {
  test(`${luaVersion}: evaluation reads and assigns locals, upvalues and globals`, async (t) => {
    const code = `local up = 1; shared = "g"
      local function f(x, ...)
        local x, none = x + 1, nil
        print(x, up, shared, none, ...)
      end
      f(10, "a", "b")`;
    const editor = await stopAt(t, 4, code, { luaVersion });
    const locals = await editor.values("Locals");
    deepEqual([locals.x, locals["x (shadowed 1)"], locals["(vararg 2)"]], ["11", "10", '"b"']);
    equal((await editor.values("Upvalues")).up, "1");
    equal((await editor.values("Globals")).shared, '"g"');
    equal(await editor.evaluate("x + up, shared, none, ..."), '12, "g", nil, "a", "b"');
    equal(await editor.evaluate("x, up, shared, none = 2, 3, 4, 5; collectgarbage()"), "");
    await rejects(editor.evaluate("x +"), /\(debugger\):1:/);
    await rejects(editor.evaluate("error('mine')"), /mine/);
    await rejects(editor.evaluate("coroutine.yield()"), /yield/);
    equal(await editor.go("continue"), "exit 0");
    equal(editor.output.stdout, "2\t3\t4\t5\ta\tb\n");
  });

  test(`${luaVersion}: every coroutine has its stack and its locals`, async (t) => {
    const code = `local function wait(tag) coroutine.yield() print(tag) end
      local first, second = coroutine.wrap(wait), coroutine.wrap(wait)
      first("one") second("two") coroutine.wrap(function() end)()
      second()`;
    const editor = await stopAt(t, 4, code, { luaVersion });
    const { threads } = await editor.ask("threads");
    const names = ["main", "coroutine 2 <main.lua:1> (suspended)", "coroutine 3 <main.lua:1> (suspended)"];
    deepEqual(threads.map((thread) => thread.name), names);
    const [yielding, waiting] = (await editor.ask("stackTrace", { threadId: threads[2].id })).stackFrames;
    deepEqual([yielding.name, waiting.line], ["yield", 1]);
    deepEqual(await editor.values("Locals", waiting), { tag: '"two"' });
    await editor.evaluate("tag = tag:upper()", waiting);
    equal(await editor.go("continue"), "exit 0");
    equal(editor.output.stdout, "TWO\n");
  });

  test(`${luaVersion}: evaluation uses the function's environment`, async (t) => {
    const enter = luaVersion === "5.1" ? "setfenv(1, { x = 7 })" : "local _ENV = { x = 7 }";
    const editor = await stopAt(t, 2, `${enter}\nreturn x`, { luaVersion });
    equal(await editor.evaluate("x, print"), "7, nil");
  });
}

test("tables expand and change without their metamethods", async (t) => {
  const code = `local t = setmetatable({ 10, name = "a\\n\\255é", ["x y"] = { 1 } }, { __index = error, __tostring = error })
    print(t[1], t["x y"][1])`;
  const editor = await stopAt(t, 2, code);
  const [table] = await editor.expand(await editor.scope("Locals"));
  equal(table.value, '{10, name = "a\\n\\255é", ["x y"] = {...}}');
  const fields = await editor.expand(table);
  deepEqual(fields.map((field) => field.name), ["(metatable)", "[1]", "name", '["x y"]']);
  await editor.set(table, "[1]", "t[1] + 1");
  await editor.set(fields[3], "[1]", "'new'");
  await rejects(editor.set(table, "(metatable)", "nil"), /cannot be changed/);
  await rejects(editor.set(table, "absent", "1"), /there is no variable absent/);
  equal(await editor.go("continue"), "exit 0");
  equal(editor.output.stdout, "11\tnew\n");
});

test("a large table comes in pages, and a long string is cut short", async (t) => {
  const editor = await stopAt(t, 2, "local t, s = {}, ('x'):rep(1e6) for i = 1, 1e6 do t[i] = i end\nreturn");
  const [table, string] = await editor.expand(await editor.scope("Locals"));
  match(string.value, /^"x{200}"\.\.\. \(1000000 bytes\)$/);
  const more = (await editor.expand(table)).at(-1);
  equal(more.name, "(more)");
  equal(values(await editor.expand(more))["[501]"], "501");
});

test("a reference lasts for one stop, and keeps nothing alive", async (t) => {
  const code = "local weak = setmetatable({}, { __mode = 'k' })\ncollectgarbage()\nprint(next(weak))";
  const editor = await stopAt(t, 2, code);
  const result = await editor.ask("evaluate", { expression: "local t = { 1 } weak[t] = 1 return t" });
  equal(await editor.go("next"), "step 3");
  await rejects(editor.expand(result), /names nothing at this stop/);
  await editor.go("continue");
  equal(editor.output.stdout, "nil\n");
});

test("a chunk from a string shows its text", async (t) => {
  const editor = await stopAt(t, 1, "load('local a = 1\\nreturn a')()");
  equal(await editor.go("stepIn"), "step 1");
  const { source } = editor.frame;
  equal((await editor.ask("source", { source, sourceReference: source.sourceReference })).content, "local a = 1\nreturn a");
});

test("an evaluation without end is interrupted, and the program is not", async (t) => {
  const editor = await stopAt(t, 1, "print('fine')");
  await rejects(editor.evaluate("while true do end"), /interrupted/);
  equal(await editor.go("continue"), "exit 0");
});

test("C data shows its number, and evaluation has ffi", async (t) => {
  const code = `local n, point = 5LL, require("ffi").new("struct { int x; }", 3)\nprint(point.x)`;
  const editor = await stopAt(t, 2, code, { profile: "luajit" });
  equal((await editor.values("Locals")).n, "cdata: 5");
  await editor.evaluate("point.x = point.x + n");
  equal(await editor.go("continue"), "exit 0");
  equal(editor.output.stdout, "8\n");
});
