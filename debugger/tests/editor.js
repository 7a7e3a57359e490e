// An editor, on the client that VS Code's authors test adapters with.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

import { DebugClient } from "@vscode/debugadapter-testsupport";

import { MOONPHASE, folder, values } from "./support.js";

export class Editor extends DebugClient {
  output = { stdout: "", stderr: "", console: "" };

  constructor(test, files, [command, args] = [MOONPHASE, ["debug", "--dap"]]) {
    super(MOONPHASE, "debug", "moonphase");
    this.cwd = folder(test, files);
    this.adapter = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
    this.connect(this.adapter.stdout, this.adapter.stdin);
    this.on("output", ({ body }) => (this.output[body.category] += body.output));
    test.after(() => this.adapter.stdin.end());
  }

  /** Launches `code` as main.lua, and leaves it waiting for `begin`. */
  static async open(test, code, { files, ...configuration } = {}) {
    const editor = new Editor(test, { "main.lua": code, ...files });
    await Promise.all([once(editor, "initialized"), editor.launch({ program: "main.lua", cwd: editor.cwd, ...configuration })]);
    return editor;
  }

  async ask(command, parameters) {
    return (await this.send(command, parameters)).body;
  }

  /** Each breakpoint is a line, or a line with a condition. */
  async breakAt(breakpoints, file = "main.lua") {
    breakpoints = breakpoints.map((each) => (typeof each === "number" ? { line: each } : each));
    return (await this.ask("setBreakpoints", { source: { path: join(this.cwd, file) }, breakpoints })).breakpoints;
  }

  /** Does `action`, and tells what it leads to, as in "step 3" or "exit 0". */
  async after(action) {
    const listeners = {};
    const outcome = new Promise((resolve) => ["stopped", "exited"].forEach((name) => this.on(name, (listeners[name] = resolve))));
    await action();
    const { event, body } = await outcome;
    Object.entries(listeners).forEach(([name, listener]) => this.off(name, listener));
    if (event === "exited") return `exit ${body.exitCode}`;
    this.stopped = body;
    this.frames = (await this.ask("stackTrace", { threadId: body.threadId })).stackFrames;
    this.frame = this.frames.find((frame) => frame.source);
    return `${body.reason} ${this.frame?.line}`;
  }

  begin() {
    return this.after(() => this.configurationDoneRequest());
  }

  go(command) {
    return this.after(() => this.ask(command, { threadId: this.stopped?.threadId ?? 1 }));
  }

  /** The lines at which `command` stops, again and again, until the program ends. */
  async walk(command) {
    const lines = [];
    for (let at = await this.begin(); !at.startsWith("exit"); at = await this.go(command)) lines.push(this.frame.line);
    return lines;
  }

  async waitFor(category, pattern) {
    while (!pattern.test(this.output[category])) await once(this, "output");
  }

  async scope(name, frame = this.frame) {
    return (await this.ask("scopes", { frameId: frame.id })).scopes.find((scope) => scope.name === name);
  }

  async expand({ variablesReference }) {
    return (await this.ask("variables", { variablesReference })).variables;
  }

  async values(scope, frame) {
    return values(await this.expand(await this.scope(scope, frame)));
  }

  set({ variablesReference }, name, value) {
    return this.ask("setVariable", { variablesReference, name, value });
  }

  async evaluate(expression, frame = this.frame) {
    return (await this.ask("evaluate", { expression, frameId: frame.id })).result;
  }
}
