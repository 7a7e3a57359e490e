// The set-ups of docs/debugging.md, each taken as its client would take it.

import { equal } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { Editor } from "./editor.js";
import { MOONPHASE, ROOT, folder } from "./support.js";

const blocks = [...readFileSync(join(ROOT, "docs/debugging.md"), "utf8").matchAll(/```\w+\n(.*?)```/gs)].map((match) => match[1]);
const [neovim, extension, launch, agent, ...others] = blocks;
const installed = (command) => join(dirname(MOONPHASE), command);
const FILES = { "main.lua": "print(6 * 7)" };

async function debug(t, adapter, configuration) {
  const editor = new Editor(t, FILES, adapter);
  const filled = JSON.stringify(configuration).replace("${file}", join(editor.cwd, "main.lua")).replace("${workspaceFolder}", editor.cwd);
  await Promise.all([once(editor, "initialized"), editor.launch(JSON.parse(filled))]);
  await editor.breakAt([1]);
  equal(await editor.begin(), "breakpoint 1");
  equal(await editor.go("continue"), "exit 0");
  equal(editor.output.stdout, "42\n");
}

test("each example has a test", () => equal(others.length, 0));

test("Neovim", async (t) => {
  const script = `package.loaded.dap = { adapters = {}, configurations = {} }\n${neovim}\nprint(cjson.encode(dap))`;
  const dap = JSON.parse(execFileSync(installed("lua"), ["--profile", "openresty", "-e", `local cjson = require "cjson" ${script}`]));
  const [configuration] = dap.configurations.lua;
  const { command, args } = dap.adapters[configuration.type];
  await debug(t, [installed(command), args], configuration);
});

test("VS Code", async (t) => {
  const [configuration] = JSON.parse(launch).configurations;
  const { runtime, runtimeArgs } = JSON.parse(extension).contributes.debuggers.find(({ type }) => type === configuration.type);
  await debug(t, [installed(runtime), runtimeArgs], configuration);
});

test("an agent", async (t) => {
  const { command, args } = JSON.parse(agent).mcpServers.moonphase;
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: installed(command), args, cwd: folder(t, FILES) }));
  t.after(() => client.close());
  const { structuredContent } = await client.callTool({ name: "launch", arguments: { program: "main.lua" } });
  equal(structuredContent.output, "42\n");
});
