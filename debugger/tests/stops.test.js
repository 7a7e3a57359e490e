// Where a program stops.

import { deepEqual, equal, match, notEqual } from "node:assert/strict";
import { test } from "node:test";

import { Editor } from "./editor.js";
import { SPINNER, SPINNER_IS_NATIVE, TARGETS, VERSIONS } from "./support.js";

const CALLS = `local function double(n)
  local twice = n * 2
  return twice
end
local a = double(1) + 1
for i = 1, 2 do
  a = a + double(i)
end
print(a)`;

const YIELDS = `local step = coroutine.wrap(function()
  coroutine.yield()
  local x = 1
end)
step()
step()
print("end")`;

for (const target of TARGETS) {
  test(`${Object.values(target)}: a coroutine in native code stops, changes, steps and goes on`, async (t) => {
    const editor = await Editor.open(t, SPINNER, { ...target, options: ["--jit-log"] });
    await editor.configurationDoneRequest();
    await editor.waitFor("stderr", SPINNER_IS_NATIVE);
    equal(await editor.after(() => editor.breakAt([5])), "breakpoint 5");
    notEqual(editor.stopped.threadId, 1);
    match((await editor.values("Locals")).limit, /^inf$|^1\.#INF$/);
    equal(await editor.evaluate("turns > 800"), "true");
    equal((await editor.set(await editor.scope("Locals"), "limit", "6 * 7")).value, "42");
    deepEqual([await editor.go("next"), await editor.go("next"), await editor.go("next")], ["step 3", "step 7", "step 8"]);
    equal(await editor.go("continue"), "exit 0");
    match(editor.output.stdout, /^done\s42\n$/);
  });
}

for (const luaVersion of VERSIONS) {
  test(`${luaVersion}: steps go in, over and out`, async (t) => {
    const walk = async (command) => (await Editor.open(t, CALLS, { luaVersion, stopOnEntry: true })).walk(command);
    deepEqual(await walk("next"), [4, 5, 6, 7, 6, 7, 6, 9]);
    deepEqual(await walk("stepIn"), [4, 5, 2, 3, 5, 6, 7, 2, 3, 7, 6, 7, 2, 3, 7, 6, 9]);
    const editor = await Editor.open(t, CALLS, { luaVersion });
    await editor.breakAt([2]);
    deepEqual([await editor.begin(), await editor.go("stepOut")], ["breakpoint 2", "step 5"]);
  });

  test(`${luaVersion}: a step over a yield stays in its coroutine, and a step in follows it`, async (t) => {
    for (const [command, lines] of [["next", [2, 3, 4, 7]], ["stepIn", [2, 6, 3, 4, 7]]]) {
      const editor = await Editor.open(t, YIELDS, { luaVersion });
      await editor.breakAt([2]);
      deepEqual(await editor.walk(command), lines);
    }
  });

  test(`${luaVersion}: a line stops once for each pass, and for each turn of a loop on it`, async (t) => {
    const code = `local t = {}
      for i = 1, 3 do t[i] = i end
      for _, v in ipairs(t) do
        math.max(v,
          2)
      end
      table.sort(t, function(a, b)
        return a > b
      end)`;
    const editor = await Editor.open(t, code, { luaVersion });
    await editor.breakAt([{ line: 2, condition: "i == 2" }, 3, 4, { line: 8, condition: "not seen and rawset(_G, 'seen', 1)" }]);
    deepEqual(await editor.walk("continue"), [2, 3, 4, 3, 4, 3, 4, 3, 8]);
  });

  test(`${luaVersion}: a function that has been inlined stops, and its caller's locals change`, async (t) => {
    const code = `local function inner(n)
        return n + 1
      end
      local count, more = 0, true
      while more do count = inner(count) % 100 end
      print(count)`;
    const editor = await Editor.open(t, code, { luaVersion, options: ["--jit-log"] });
    await editor.configurationDoneRequest();
    await editor.waitFor("stderr", /compiled loop at \S*main\.lua:5/);
    equal(await editor.after(() => editor.breakAt([{ line: 2, condition: "n == 41" }])), "breakpoint 2");
    await editor.evaluate("more = false", editor.frames[1]);
    equal(await editor.go("continue"), "exit 0");
    equal(editor.output.stdout, "42\n");
  });

  test(`${luaVersion}: errors stop where they are raised, once`, async (t) => {
    const code = `pcall(error, "a")
      coroutine.resume(coroutine.create(function() local x = nil + 1 end))
      coroutine.wrap(function(where)
        error(setmetatable({}, { __tostring = function() return "fatal" end }))
      end)("here")`;
    for (const [filters, lines] of [[["uncaught", "all"], [1, 2, 4]], [["uncaught"], [4]], [[], []]]) {
      const editor = await Editor.open(t, code, { luaVersion });
      await editor.ask("setExceptionBreakpoints", { filters });
      deepEqual(await editor.walk("continue"), lines);
    }
    const editor = await Editor.open(t, code, { luaVersion });
    equal(await editor.begin(), "exception 4");
    equal((await editor.ask("exceptionInfo", { threadId: editor.stopped.threadId })).description, "fatal");
    deepEqual(await editor.values("Locals"), { where: '"here"' });
    equal(await editor.go("continue"), "exit 1");
  });

  test(`${luaVersion}: the script's own hook hears what it would without a debugger`, async (t) => {
    const code = `local events = {}
      local function f(...) return select("#", ...) end
      debug.sethook(function(event, line) events[#events + 1] = line or event end, "crl", 5)
      for i = 1, 3 do
        f(f(i))
      end
      debug.sethook()
      print(table.concat(events, " "))`;
    const plain = await Editor.open(t, code, { luaVersion, noDebug: true });
    await plain.breakAt([5]);
    equal(await plain.begin(), "exit 0");
    const editor = await Editor.open(t, code, { luaVersion });
    await editor.breakAt([{ line: 5, condition: "f(i) == 1" }]);
    deepEqual(await editor.walk("continue"), [5, 5, 5]);
    const stepped = await Editor.open(t, code, { luaVersion, stopOnEntry: true });
    await stepped.walk("stepIn");
    match(plain.output.stdout, /5 call/);
    deepEqual([editor.output.stdout, stepped.output.stdout], [plain.output.stdout, plain.output.stdout]);
  });

  test(`${luaVersion}: a stack overflow stops, and can be looked into`, async (t) => {
    const editor = await Editor.open(t, "local function f(n)\n return 1 + f(n + 1)\nend\nf(1)", { luaVersion });
    equal(await editor.begin(), "exception 2");
    match(editor.stopped.text, /stack overflow/);
    equal(Number((await editor.values("Locals")).n) > 1000, true);
    equal(await editor.go("continue"), "exit 1");
  });
}

test("a pause stops an empty loop", async (t) => {
  const editor = await Editor.open(t, "print('on')\nwhile true do end");
  await editor.configurationDoneRequest();
  await editor.waitFor("stdout", /on/);
  deepEqual((await editor.ask("threads")).threads, [{ id: 1, name: "main" }]);
  equal(await editor.go("pause"), "pause 2");
  equal(await editor.go("terminate"), "exit 137");
});

test("a breakpoint moves to code, in a module as users save it", async (t) => {
  const files = { "module.lua": "\uFEFF-- note\r\n\r\nlocal x = 1\r\nreturn x\r\n", "bad.lua": "x = = 1" };
  const editor = await Editor.open(t, "require 'module'", { files });
  deepEqual(await editor.breakAt([1, 9], "module.lua"), [
    { verified: true, line: 3 },
    { verified: false, message: "there is no code on this line or after it" },
  ]);
  match((await editor.breakAt([1], "bad.lua"))[0].message, /unexpected symbol/);
  match((await editor.breakAt([1], "missing.lua"))[0].message, /there is no file/);
  equal(await editor.begin(), "breakpoint 3");
  equal(editor.frame.source.path, `${editor.cwd}/module.lua`);
});

test("a condition that fails stops, and says why", async (t) => {
  const editor = await Editor.open(t, "local x = 1\nprint(x)");
  await editor.breakAt([{ line: 2, condition: "x = 2" }]);
  equal(await editor.begin(), "breakpoint 2");
  match(editor.output.console, /the condition failed: .*near '='/);
  equal(await editor.evaluate("x"), "1");
});

test("a return that closes a variable stops once", async (t) => {
  const code = "local function f()\n local x <close> = setmetatable({}, { __close = type })\n return\nend\nf()";
  const editor = await Editor.open(t, code);
  await editor.breakAt([3]);
  deepEqual(await editor.walk("continue"), [3]);
});

test("openresty: a step goes over a wait", async (t) => {
  const code = "local x = 1\nngx.sleep(0.01)\nngx.say(x)";
  const editor = await Editor.open(t, code, { profile: "openresty" });
  await editor.breakAt([2]);
  deepEqual([await editor.begin(), await editor.go("next")], ["breakpoint 2", "step 3"]);
  await editor.evaluate("x = 2");
  equal(await editor.go("continue"), "exit 0");
  equal(editor.output.stdout, "2\n");
});

test("openresty: an uncaught error stops", async (t) => {
  const editor = await Editor.open(t, "ngx.sleep(0.01)\nerror('late')", { profile: "openresty" });
  equal(await editor.begin(), "exception 2");
});
