// What the tests of both protocols share.

import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { env } from "node:process";
import { URL, fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MOONPHASE = env.MOONPHASE ?? resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", "debug/moonphase");
export const VERSIONS = ["5.1", "5.2", "5.3", "5.4", "5.5"];
export const TARGETS = [...VERSIONS.map((luaVersion) => ({ luaVersion })), { profile: "wow" }, { profile: "luajit" }];

// It spins in a coroutine until a debugger changes `limit`.
export const SPINNER = `local function work(limit)
  local total, turns = 0, 0
  while turns < limit do
    turns = turns + 1
    total = total % 1000 + turns % 7
  end
  local mark = "done"
  coroutine.yield(mark, limit)
end
print(coroutine.wrap(work)(math.huge))`;
export const SPINNER_IS_NATIVE = /compiled loop at \S*main\.lua:3/;

/** A folder that has `files` until the test ends. */
export function folder(test, files) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "debugger-")));
  test.after(() => rmSync(path, { recursive: true }));
  Object.entries(files).forEach(([name, text]) => writeFileSync(join(path, name), text));
  return path;
}

/** The values of a list of variables, by their names. */
export function values(variables) {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}
