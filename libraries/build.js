// Bundles each file of src/ into a script that sets `library` to its exports.

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const OUTPUT = "../jupyter_skills/interpreter/javascript/runtime/libraries";

rmSync(OUTPUT, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/*.js"],
  outdir: OUTPUT,
  bundle: true,
  format: "iife",
  platform: "neutral",
  mainFields: ["module", "main"],
  globalName: "library",
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "none",
  metafile: true,
  inject: ["src/parts/stand-ins.js"],
  // No library may take another of these for a native one.
  define: { "globalThis.TextDecoder": "undefined", "globalThis.TextEncoder": "undefined" },
});

const folders = Object.keys(metafile.inputs).map(
  file => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0],
);
const licenses = [...new Set(folders.filter(Boolean))].sort().map(folder => {
  const files = readdirSync(folder).filter(name => /^licen[sc]e/i.test(name));
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`));
  const texts = files.map(file => readFileSync(`${folder}/${file}`));
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
});
writeFileSync(`${OUTPUT}/LICENSES.txt`, licenses.join("\n\n\n"));
