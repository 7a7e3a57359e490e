// Runs a command that has been built for WASI, with access to the current folder and to the temporary one.
//
// usage: node packaging/wasi.mjs [--dir=FOLDER]... COMMAND.wasm [ARGUMENT...]
//
// Each --dir gives access to one more folder, under its full path.

import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, resolve } from "node:path";
import process from "node:process";
import { setFlagsFromString } from "node:v8";

// With this on, Node 20 can crash when a collection starts within a call of WASI.
setFlagsFromString("--no-turbo-fast-api-calls");
// Node warns that its WASI is experimental.
process.removeAllListeners("warning");
const { WASI } = await import("node:wasi");

const words = process.argv.slice(2);
const preopens = { "/": process.cwd(), "/tmp": tmpdir() };
while (words[0]?.startsWith("--dir=")) {
  const folder = resolve(words.shift().slice("--dir=".length));
  preopens[folder] = folder;
}
const [file, ...rest] = words;
if (file === undefined) {
  console.error("usage: node wasi.mjs [--dir=FOLDER]... COMMAND.wasm [ARGUMENT...]");
  process.exit(2);
}
const wasi = new WASI({
  version: "preview1",
  args: [basename(file, ".wasm"), ...rest],
  env: { ...process.env, TMPDIR: "/tmp" },
  preopens,
  returnOnExit: true,
});
const { instance } = await WebAssembly.instantiate(readFileSync(file), wasi.getImportObject());
process.exitCode = wasi.start(instance);
