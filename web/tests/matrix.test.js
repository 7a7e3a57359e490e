// The page of `moonphase matrix --html target/matrix.html`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { PHONE, startBrowser, target } from "./support.js";

/** @import { Page } from "playwright-core" */

const address = pathToFileURL(`${target}/matrix.html`).href;
const open = await startBrowser();

const controls = (/** @type {Page} */ page) => Promise.all(["search", "from", "to"].map((name) => page.inputValue(`[name=${name}]`)));

/** Whether the element's top is in the window, and below the bar. */
const isInView = (/** @type {Page} */ page, /** @type {string} */ selector) =>
  page.locator(selector).first().evaluate((shown) => {
    const { top } = shown.getBoundingClientRect();
    return top >= (document.getElementById("controls")?.getBoundingClientRect().bottom ?? 0) - 1 && top < innerHeight;
  });

test("the filter and the search survive a reload, and Back undoes them", async () => {
  const page = await open(address);
  const all = await page.locator("#differences article").count();
  await page.locator("[name=search]").pressSequentially("pack &");
  await page.fill("[name=search]", "pack");
  await page.selectOption("[name=from]", "5.1");
  await page.selectOption("[name=to]", "5.4");
  const chosen = await page.locator("#differences article").count();
  assert.ok(chosen > 0 && chosen < all);

  await page.reload();
  assert.deepEqual(await controls(page), ["pack", "5.1", "5.4"]);
  assert.equal(await page.locator("#differences article").count(), chosen);
  for (const expected of [["pack", "5.1", ""], ["pack", "", ""], ["", "", ""]]) {
    await page.goBack();
    assert.deepEqual(await controls(page), expected);
  }
  assert.equal(await page.locator("#differences article").count(), all);
});

test("an address with an unknown version shows all versions", async () => {
  const page = await open(`${address}?from=6.0&to=5.4&search=%3Cb%3E`);
  assert.deepEqual(await controls(page), ["<b>", "", "5.4"]);
});

test("on a phone the bar does not hide what a link points to", async () => {
  const page = await open(`${address}#write-float`, PHONE);
  assert.ok(await isInView(page, "#write-float"));
  await page.click("nav a[href='#functions']");
  assert.ok(await isInView(page, "#functions h2"));
});

test("on a phone every column of every table is on the screen", async () => {
  const page = await open(address, PHONE);
  const tooWide = await page.locator("html, .scroll").evaluateAll((all) => all.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.textContent.slice(0, 60)));
  assert.deepEqual(tooWide, []);
});

test("the keyboard's focus stays out from under the bar", async () => {
  for (const viewport of [PHONE, undefined]) {
    const page = await open(address, viewport);
    await page.focus("#write-float a");
    for (let step = 0; step < 25; step++) {
      await page.keyboard.press("Shift+Tab");
      assert.ok(await isInView(page, ":focus"), `step ${step}`);
    }
  }
});

test("a search from far down the page shows its results", async () => {
  for (const [words, first] of [["integer", "#differences article"], ["rawget", "#functions tbody tr"]]) {
    const page = await open(`${address}#suites`, PHONE);
    await page.locator("[name=search]").pressSequentially(words);
    assert.ok(await isInView(page, first), words);
  }
});

test("an empty result says when the chosen pair hides a match", async () => {
  const page = await open(`${address}?search=write-float&from=5.2&to=5.3`);
  assert.match(await page.innerText("#differences"), /between 5\.2 and 5\.3\. One match is hidden/);
  assert.match(await page.innerText("#functions"), /Nothing matches\.$/);
  await page.click("#differences button");
  assert.deepEqual(await controls(page), ["write-float", "", ""]);
  assert.equal(await page.locator("#differences article").count(), 1);
});

test("passes stand out, and a failure shows its line", async () => {
  const page = await open(`${address}?search=5.4+goto.lua`);
  const row = page.locator("#suites tr", { hasText: "goto.lua" }).first();
  const background = (/** @type {string} */ kind) => row.locator(kind).first().evaluate((cell) => getComputedStyle(cell).backgroundColor);
  assert.notEqual(await background(".pass"), await background(".fail"));
  await row.locator("button").first().click();
  assert.match(await page.innerText("tr.failure p"), /^On 5\.1, at line \d+:$/);
  assert.match(await page.innerText("tr.failure .source"), /goto|::/);
});
