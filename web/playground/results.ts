// The program's output on each version.

import { FILE, VERSIONS, byId, element, messageOf } from "./page.js";
import type { Ending } from "./protocol.js";
import { Runner, command } from "./runner.js";
import { Transcript } from "./transcript.js";

const MAX_MEMORY = "256M";
/** A program that is still running shows its output so often. */
const REFRESH_MILLISECONDS = 250;

const lua = command("lua.wasm");

function describe(ending: Ending): string {
  if ("stopped" in ending) return ending.stopped;
  return ending.status ? `Exit status ${ending.status}.` : "";
}

class Column {
  readonly #runner = new Runner();
  readonly #change = element("small", {});
  readonly #output = element("pre", {});
  readonly #ending = element("p", { className: "ending" });
  readonly card: HTMLElement;

  constructor(readonly version: string) {
    this.card = element("article", {}, element("h3", {}, `Lua ${version}`, this.#change), this.#output, this.#ending);
    this.card.dataset.version = version;
  }

  async run(module: WebAssembly.Module, code: string): Promise<void> {
    const transcript = new Transcript();
    const show = (ending: string) => {
      this.#output.replaceChildren(...transcript.parts().map(({ stream, text }) => element("span", { className: stream }, text)));
      this.#ending.textContent = ending;
    };
    const args = ["lua", "--version-target", this.version, "--max-memory", MAX_MEMORY, FILE];
    const refresh = setInterval(show, REFRESH_MILLISECONDS, "");
    const ending = await this.#runner.run({ module, args, files: { [FILE]: code } }, transcript.write);
    clearInterval(refresh);
    if (!ending) return;
    show(describe(ending));
    this.card.ariaBusy = "false";
  }

  /** Tracebacks differ in wording on nearly all versions, so they do not count. */
  #essence(): string {
    return this.#output.textContent.replace(/^stack traceback:\n(\t.*\n)*/gm, "") + this.#ending.textContent;
  }

  compareWith(earlier: Column | undefined): void {
    const differs = earlier && earlier.#essence() !== this.#essence();
    this.card.dataset.change = differs ? "differs" : "";
    this.#change.textContent = earlier ? `${differs ? "differs from" : "same as"} ${earlier.version}` : "";
  }
}

const results = byId("results");
const columns = VERSIONS.map((version) => new Column(version));
results.append(...columns.map((column) => column.card));

let lastRun = 0;

export async function runEverywhere(code: string): Promise<void> {
  const run = ++lastRun;
  for (const part of [results, ...columns.map((column) => column.card)]) part.ariaBusy = "true";
  try {
    const module = await lua();
    await Promise.all(columns.map((column) => column.run(module, code)));
    if (run !== lastRun) return;
    results.replaceChildren(...columns.map((column) => column.card));
    columns.forEach((column, index) => column.compareWith(columns[index - 1]));
  } catch (error) {
    results.replaceChildren(element("p", { className: "ending" }, messageOf(error)));
  }
  results.ariaBusy = "false";
}
