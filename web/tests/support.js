// What the tests share. They need `web/build`, a debug build of the commands, and Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const target = resolve(import.meta.dirname, "../..", process.env.CARGO_TARGET_DIR ?? "target");

export const moonphase = `${target}/debug/moonphase`;

export const PHONE = { width: 360, height: 700 };

/** Starts the browser, and gives what opens a page in it. An error on any page fails the file. */
export async function startBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  /** @type {Error[]} */
  const errors = [];
  after(async () => {
    await browser.close();
    assert.deepEqual(errors, []);
  });
  return async (/** @type {string} */ address, viewport = { width: 1280, height: 800 }) => {
    const page = await browser.newPage({ viewport });
    page.on("pageerror", (error) => errors.push(error));
    await page.goto(address);
    return page;
  };
}

/**
 * Starts `moonphase playground`, and gives its address.
 * @param {string[]} args
 */
export async function serve(...args) {
  const server = spawn(moonphase, ["playground", "--port", "0", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  after(() => server.kill());
  const [said] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
  return /http:\/\/127\.0\.0\.1:\d+\//.exec(String(said))?.[0] ?? assert.fail("the server has not started");
}
