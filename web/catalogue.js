// The catalogue of `compat-matrix`, for the playground's examples and for the tests.

import { readFileSync, readdirSync } from "node:fs";
import { parse } from "smol-toml";

/**
 * @typedef {{ name: string, summary: string, code: string, results: Record<string, string> }} Difference
 * @typedef {{ topic: string, differences: Difference[] }} Topic
 */

const folder = new URL("../compat-matrix/data/catalogue/", import.meta.url);

export const topics = readdirSync(folder).map(
  (name) => /** @type {Topic} */ (/** @type {unknown} */ (parse(readFileSync(new URL(name, folder), "utf8")))),
);
