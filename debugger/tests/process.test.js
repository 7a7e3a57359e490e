// The program's process, and the adapter's.

import { deepEqual, equal, match, rejects } from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Editor } from "./editor.js";
import { MOONPHASE } from "./support.js";

test("no output reaches the protocol, and no read takes from it", async (t) => {
  const module = `#include <unistd.h>
    int luaopen_noisy(void *L) { return write(1, "from C\\n", 7) < 0; }`;
  const code = `print("Content-Length: 2\\r\\n\\r\\n{}")
    require "noisy"
    os.execute("echo from sh; cat")
    io.stderr:write("\\255")
    io.write("read ", #io.read("a"))
    os.exit(3)`;
  const editor = await Editor.open(t, code, { files: { "noisy.c": module } });
  execFileSync("cc", ["-shared", "-fPIC", "-o", "noisy.so", "noisy.c"], { cwd: editor.cwd });
  await editor.breakAt([6]);
  equal(await editor.begin(), "breakpoint 6");
  deepEqual(editor.output, { stdout: "Content-Length: 2\r\n\r\n{}\nfrom C\nfrom sh\nread 0", stderr: "\uFFFD", console: "" });
  equal(await editor.go("continue"), "exit 3");
});

test("the program gets its arguments, environment and input, and what it starts is not debugged", async (t) => {
  const code = `print(..., os.getenv("GREETING"), os.getenv("HOME"), io.read())
    os.execute(arg[-1] .. " -e 'print(1)'")`;
  const configuration = { args: ["-x"], env: { GREETING: "hi", HOME: null }, stdin: "in", files: { in: "line" } };
  const editor = await Editor.open(t, code, configuration);
  equal(await editor.begin(), "exit 0");
  equal(editor.output.stdout, "-x\thi\tnil\tline\n1\n");
});

test("a launch that fails says why, and another may follow", async (t) => {
  const editor = new Editor(t, { "main.lua": "x = = 1" });
  const launch = (configuration) => editor.launch({ program: "main.lua", cwd: editor.cwd, ...configuration });
  await rejects(editor.ask("next", { threadId: 1 }), /no program has been launched/);
  await rejects(editor.ask("stepBack"), /not supported/);
  await rejects(launch({ program: undefined }), /missing field `program`/);
  await rejects(launch({ program: "other.lua" }), /there is no file other.lua/);
  await rejects(launch({ luaVersion: "5.9" }), /unknown version '5.9'/);
  await rejects(launch({ stdin: "none" }), /cannot open .*none/);
  await launch({});
  equal(await editor.begin(), "exit 1");
  match(editor.output.stderr, /unexpected symbol/);
});

for (const leaving of ["disconnects", "is killed"]) {
  test(`a blocked program takes breakpoints, and ends with its children when the adapter ${leaving}`, async (t) => {
    const editor = await Editor.open(t, "os.execute('echo $$; exec sleep 100')");
    await editor.configurationDoneRequest();
    await editor.waitFor("stdout", /\n/);
    deepEqual(await editor.breakAt([1]), [{ verified: true, line: 1 }]);
    await rejects(editor.ask("evaluate", { expression: "1" }), /the program is running/);
    await Promise.all([once(editor.adapter, "exit"), leaving === "disconnects" ? editor.disconnectRequest() : editor.adapter.kill("SIGKILL")]);
    const status = `/proc/${editor.output.stdout.trim()}/status`;
    const isSleeping = () => spawnSync("grep", ["-q", "^State:.[RS]", status]).status === 0;
    for (let tries = 0; tries < 500 && isSleeping(); tries++) await sleep(10);
    equal(isSleeping(), false);
  });
}

test("input that is not the protocol is refused", () => {
  const { status, stderr } = spawnSync(MOONPHASE, ["debug", "--dap"], { input: "hello\n", encoding: "utf8" });
  deepEqual([status, stderr], [2, 'moonphase: "hello" is not a header\n']);
});
