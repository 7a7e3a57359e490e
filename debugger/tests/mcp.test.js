// The tools, through the protocol's official TypeScript client.

import { deepEqual, equal, match, notEqual, rejects } from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { MOONPHASE, SPINNER, SPINNER_IS_NATIVE, TARGETS, folder, values } from "./support.js";

async function connect(t, code) {
  const client = new Client({ name: "test", version: "1" });
  const cwd = folder(t, { "main.lua": code });
  await client.connect(new StdioClientTransport({ command: MOONPHASE, args: ["debug", "--mcp"], cwd }));
  t.after(() => client.close());
  const call = async (name, parameters) => {
    const result = await client.callTool({ name, arguments: parameters });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };
  return { client, call };
}

const place = ({ reason, frames }) => `${reason} ${frames.find((frame) => frame.line).line}`;

for (const target of TARGETS) {
  test(`${Object.values(target)}: a coroutine in native code stops, changes, steps and goes on`, async (t) => {
    const { call } = await connect(t, SPINNER);
    let { output } = await call("launch", { program: "main.lua", ...target, options: ["--jit-log"], timeout: 0 });
    while (!SPINNER_IS_NATIVE.test(output)) output += (await call("continue", { timeout: 0.02 })).output;
    deepEqual(await call("set_breakpoints", { path: "main.lua", breakpoints: [{ line: 5 }] }), { breakpoints: [{ line: 5 }] });
    const stop = await call("continue");
    equal(place(stop), "breakpoint 5");
    notEqual(stop.thread, 1);
    equal(Number(values(stop.locals).turns) > 800, true);
    await call("evaluate", { code: "limit = 6 * 7" });
    equal(place(await call("step_over")), "step 3");
    const next = await call("step_over");
    deepEqual([place(next), values(next.locals).limit], ["step 7", "42"]);
    const end = await call("continue");
    deepEqual([end.state, end.status], ["exited", 0]);
    match(end.output, /^done\s42$/m);
  });
}

test("every tool does its job", async (t) => {
  const code = `local config = { depth = 1 }
    local function visit(n)
      return n + config.depth
    end
    for i = 1, 3 do
      print(visit(i))
    end
    while true do end`;
  const { client, call } = await connect(t, code);
  const names = (await client.listTools()).tools.map((tool) => tool.name).join(" ");
  equal(names, "launch set_breakpoints continue step_over step_in step_out pause threads stack scopes expand evaluate terminate");
  const stop = await call("launch", { program: "main.lua", breakpoints: { "main.lua": [{ line: 6, condition: "i == 2" }] } });
  deepEqual([place(stop), stop.output], ["breakpoint 6", "2\n"]);
  equal(place(await call("step_in")), "step 3");
  deepEqual(await call("threads"), { threads: [{ id: 1, name: "main" }] });
  const [inner, outer] = (await call("stack", { count: 2 })).frames;
  const { locals, upvalues } = await call("scopes", { frame: inner.id });
  deepEqual(values(locals), { n: "2" });
  deepEqual(values((await call("expand", { reference: upvalues[0].reference })).variables), { depth: "1" });
  equal((await call("evaluate", { code: "print(i)", frame: outer.id })).output, "2\n");
  equal(place(await call("step_out")), "step 6");
  const [waited, paused] = await Promise.all([call("continue", { timeout: 60 }), (async () => {
    while (await call("threads").then(() => true, () => false));
    return call("pause");
  })()]);
  deepEqual([waited.reason, paused.reason], ["pause", "pause"]);
  const end = await call("terminate");
  deepEqual([end.state, end.status], ["exited", 137]);
});

test("mistakes are errors of the tool, and a flood of output is cut", async (t) => {
  const { call } = await connect(t, "for i = 1, 1e5 do print(i) end error('late')");
  await rejects(call("stack"), /no program has been launched/);
  await rejects(call("launch", {}), /missing field `program`/);
  await rejects(call("launch", { program: "main.lua", timeout: -1 }), /bad timeout/);
  await rejects(call("undo"), /there is no tool 'undo'/);
  const stop = await call("launch", { program: "main.lua", timeout: 60 });
  deepEqual([stop.reason, stop.message], ["error", "main.lua:1: late"]);
  match(stop.output, /^\[\d+ earlier bytes are left out\]\n[\d\n]{32761}100000\n$/);
  equal((await call("launch", { program: "main.lua", stopOnErrors: "none", timeout: 60 })).status, 1);
  await rejects(call("step_in"), /the program has ended/);
});
