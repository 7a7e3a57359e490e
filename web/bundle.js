// `node bundle.js PLAYGROUND PACKAGE` writes the scripts of both into those folders. `build` runs it.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { topics } from "./catalogue.js";

const [playground, npmPackage] = process.argv.slice(2);

/** @type {import("esbuild").Plugin} */
const catalogue = {
  name: "catalogue",
  setup(builder) {
    const examples = topics.map(({ topic, differences }) => ({ topic, differences: differences.map(({ summary, code }) => ({ summary, code })) }));
    builder.onResolve({ filter: /^#catalogue$/ }, ({ path }) => ({ path, namespace: "catalogue" }));
    builder.onLoad({ filter: /./, namespace: "catalogue" }, () => ({ contents: JSON.stringify(examples), loader: "json" }));
  },
};

/**
 * Bundles into `folder`, and writes the licence of each library that has gone into the result.
 * @param {string} folder
 * @param {import("esbuild").BuildOptions} options
 */
async function bundle(folder, options) {
  const { metafile } = await build({ bundle: true, format: "esm", target: "es2022", outdir: folder, ...options, metafile: true });
  const libraries = new Set(Object.keys(metafile.inputs).flatMap((path) => /^node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...libraries].map((library) => {
    const files = readdirSync(library).filter((name) => name.startsWith("LICENSE"));
    return [library.replace("node_modules/", ""), ...files.map((name) => readFileSync(`${library}/${name}`, "utf8"))].join("\n\n");
  });
  writeFileSync(`${folder}/licenses.txt`, [`Moonphase\n\n${readFileSync("../LICENSE", "utf8")}`, ...notices].join("\n\n----\n\n"));
}

await bundle(playground, {
  entryPoints: ["main.ts", "worker.ts", "style.css", "index.html"].map((name) => `playground/${name}`),
  loader: { ".html": "copy" },
  minify: true,
  plugins: [catalogue],
});
for (const platform of /** @type {const} */ (["browser", "node"])) {
  const alias = { "#compile": `./package/src/compile/${platform}.ts` };
  await bundle(npmPackage, { entryPoints: { [platform]: "package/src/index.ts" }, platform, alias });
}
