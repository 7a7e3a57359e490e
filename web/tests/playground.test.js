// The playground, as `moonphase playground` serves it, and the package in a browser.

import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { topics } from "../catalogue.js";
import { PHONE, serve, startBrowser, target } from "./support.js";

/** @import { Page } from "playwright-core" */

const address = await serve();
const open = await startBrowser();

const VERSIONS = ["5.1", "5.2", "5.3", "5.4", "5.5"];

/** WASI has no processes. */
const NEEDS_PROCESSES = /\b(io\.popen|os\.execute)\b/;

const fragment = (/** @type {Record<string, string>} */ parts) => `#${new URLSearchParams(parts)}`;

/** What each version shows, once all have ended. */
async function shown(/** @type {Page} */ page) {
  await page.waitForSelector("#results[aria-busy=false]");
  return page.locator("#results article").evaluateAll((cards) =>
    cards.map((card) => {
      const text = (/** @type {string} */ selector) => [...card.querySelectorAll(selector)].map((part) => part.textContent).join("");
      return { stdout: text(".stdout"), stderr: text(".stderr"), ending: text(".ending"), change: text("small") };
    }),
  );
}

/** Follows a link to another program. */
async function run(/** @type {Page} */ page, /** @type {string} */ code) {
  const follow = (/** @type {string} */ hash) =>
    new Promise((resolve) => {
      addEventListener("hashchange", () => resolve(undefined), { once: true });
      location.hash = hash;
    });
  await page.evaluate(follow, fragment({ code }));
  return shown(page);
}

/** @type {(results: Record<string, string>, version: string) => string | undefined} */
function recorded(results, version) {
  const covers = (/** @type {string} */ span) => span.slice(0, 3) <= version && version <= span.slice(-3) && span.startsWith("5");
  return Object.entries(results).find(([languages]) => languages.split(" ").some(covers))?.[1];
}

/** A result in the catalogue's form. */
function resultOf(/** @type {{ stdout: string, stderr: string, ending: string }} */ { stdout, stderr, ending }) {
  if (!ending) return stdout.replace(/\n$/, "");
  const message = [...stderr.matchAll(/(?<!\w\.)lua: (.*)/g)].at(-1)?.[1];
  return stdout + (message === undefined ? ending.toLowerCase().replace(/\.$/, "") : `error: ${message}`);
}

test("each snippet of the catalogue gives its recorded result", async () => {
  const page = await open(address);
  const snippets = topics.flatMap((topic) => topic.differences).filter(({ code }) => !NEEDS_PROCESSES.test(code));
  assert.ok(snippets.length > 270);
  const wrong = [];
  for (const { name, code, results } of snippets) {
    const seen = (await run(page, code)).map(resultOf);
    const outcomes = VERSIONS.map((version, index) => ({ name, version, actual: seen[index], expected: recorded(results, version) }));
    wrong.push(...outcomes.filter(({ actual, expected }) => actual !== expected));
  }
  assert.deepEqual(wrong, []);
});

test("the first load is under 1.5 MB, and all from its own server", async (context) => {
  const page = await open("about:blank");
  /** @type {import("playwright-core").Request[]} */
  const requests = [];
  page.context().on("request", (request) => requests.push(request));
  await page.goto(address);
  assert.deepEqual((await shown(page)).map(({ change }) => change), ["", "same as 5.1", "differs from 5.2", "same as 5.3", "same as 5.4"]);
  assert.deepEqual(requests.filter((request) => !request.url().startsWith(address)), []);
  const lengths = await Promise.all(requests.map(async (request) => Number(await (await request.response())?.headerValue("content-length"))));
  const total = lengths.reduce((sum, length) => sum + length);
  context.diagnostic(`${total} bytes`);
  assert.ok(total > 100_000 && total < 1_500_000, `${total} bytes`);
});

test("an endless loop is stopped, and the page works meanwhile", async () => {
  const page = await open(address + fragment({ code: "print('before') while true do end" }));
  await page.waitForSelector("#results[aria-busy=true] .stdout");
  await page.selectOption("#migration [name=to]", "5.1");
  assert.match(await page.innerText("#findings[aria-busy=false]"), /two different versions/);
  assert.equal(await page.getAttribute("#results", "aria-busy"), "true");
  for (const { stdout, ending } of await shown(page)) assert.deepEqual([stdout, ending], ["before\n", "Stopped after 5 seconds."]);
  assert.equal((await run(page, "print(1)"))[0].stdout, "1\n");
});

test("floods of output and of memory end, and output stays text", async () => {
  const page = await open(address);
  assert.match((await run(page, "while true do print(('x'):rep(99)) end"))[3].ending, /kB of output/);
  assert.match((await run(page, "local s = 'x' while true do s = s .. s end"))[3].stderr, /not enough memory/);
  assert.equal((await run(page, "print('<img src=x>\\233é')"))[3].stdout, "<img src=x>\\233é\n");
  assert.equal(await page.locator("#results img").count(), 0);
});

test("a typed program runs, survives a reload, and comes back after an example", async () => {
  const page = await open(address + fragment({ code: "" }), PHONE);
  await page.locator(".cm-content").pressSequentially("print(2^4)");
  await page.waitForSelector("#results[aria-busy=false] :text('16.0')");
  await page.reload();
  assert.deepEqual((await shown(page)).map(({ stdout }) => stdout), ["16\n", "16\n", "16.0\n", "16.0\n", "16.0\n"]);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.selectOption("#examples", { label: "write of a whole float" });
  assert.equal((await shown(page))[4].stdout, "8.0\n");
  await page.goBack();
  await page.waitForSelector("#results[aria-busy=false] :text('16.0')");
});

test("migrate finds what breaks, and its fix gives the old output on the new version", async () => {
  const page = await open(address + fragment({ code: "print('é', unpack({ 1, 2 }))\nprint('half: ' .. 10 / 2)\n", from: "5.1", to: "5.5" }));
  const before = await shown(page);
  assert.match(before[4].stderr, /unpack/);
  await page.click("#migration form button");
  assert.match(await page.innerText("#findings[aria-busy=false]"), /^2 findings, of which 2 can be fixed/);
  await page.click("#findings li button");
  assert.equal(await page.evaluate(() => String(getSelection())), "unpack");
  await page.click("#fixed button");
  await page.waitForSelector("#findings :text('No findings')");
  assert.equal((await shown(page))[4].stdout, before[0].stdout);
});

test("a snippet of the matrix opens with the chosen pair", async () => {
  const matrix = await open(`${pathToFileURL(`${target}/matrix.html`)}?from=5.4&to=5.5`);
  const link = await matrix.getAttribute("#write-float a:text('playground')", "href");
  const page = await open(address + new URL(link ?? "").hash);
  assert.deepEqual((await shown(page)).slice(3).map(({ stdout }) => stdout), ["8\n", "8.0\n"]);
  assert.deepEqual([await page.inputValue("[name=from]"), await page.inputValue("[name=to]")], ["5.4", "5.5"]);
});

test("the server gives nothing outside its folder", async () => {
  assert.equal((await fetch(`${address}..%2fmatrix.html`)).status, 404);
});

test("the package runs in a browser without a bundler", async (context) => {
  const folder = mkdtempSync(`${tmpdir()}/moonphase-`);
  context.after(() => rmSync(folder, { recursive: true }));
  cpSync(`${target}/playground`, folder, { recursive: true });
  cpSync(`${target}/npm`, `${folder}/npm`, { recursive: true });
  const page = await open(await serve(folder));
  const results = await page.evaluate(async (path) => {
    /** @type {typeof import("moonphase")} */
    const { Lua } = await import(path);
    const states = await Promise.all(Array.from({ length: 300 }, () => Lua.create({ version: "5.5" })));
    return states[299].run("return _VERSION, math.maxinteger");
  }, "./npm/browser.js");
  assert.deepEqual(results, ["Lua 5.5", 2n ** 63n - 1n]);
});
