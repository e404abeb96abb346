// Lets Node run TypeScript. `node --import` loads this file, which then serves as its own hooks.
import { readFile } from "node:fs/promises";
import { createRequire, register } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";

const TYPESCRIPT = /\.[cm]?tsx?$/;
let main;

if (isMainThread) {
  process.setSourceMapsEnabled(true);
  register(import.meta.url);
}

/** Finds a file by the names that TypeScript allows: `./a` and `./a.js` for `a.ts`. */
export async function resolve(specifier, context, next) {
  if (!context.parentURL) {
    const entry = await next(specifier, context);
    main ??= entry.url;
    return entry;
  }
  if (!TYPESCRIPT.test(context.parentURL) || !specifier.startsWith(".")) {
    return next(specifier, context);
  }
  if (specifier.endsWith(".json")) {
    return { ...(await next(specifier, context)), importAttributes: { type: "json" } };
  }
  const endings = [".ts", ".js", "/index.ts", "/index.js"];
  const others = [specifier.replace(/js$/, "ts"), ...endings.map((end) => specifier + end)];
  return next(specifier, context).catch(async (error) => {
    for (const other of others) {
      const found = await next(other, context).catch(() => null);
      if (found) return found;
    }
    throw error;
  });
}

/** Makes a module of a TypeScript file. Scripts often use CommonJS's names too, so it gets those. */
export async function load(url, context, next) {
  if (!url.startsWith("file:") || !TYPESCRIPT.test(url)) return next(url, context);
  const file = fileURLToPath(url);
  const source = await readFile(file, "utf8");
  const esbuild = createRequire(import.meta.url)(process.env.JUPYTER_SKILLS_ESBUILD);
  const options = {
    loader: file.endsWith("x") ? "tsx" : "ts",
    sourcefile: file,
    sourcemap: "inline",
    target: `node${process.versions.node}`,
  };
  const isCommonJs = file.endsWith(".cts") || /^(module\.)?exports\b.*=/m.test(source);
  const asModule = {
    format: "esm",
    define: {
      __dirname: JSON.stringify(dirname(file)),
      __filename: JSON.stringify(file),
      "import.meta.main": String(url === main),
      "require.main": url === main ? "__module" : "undefined",
      module: "__module",
      require: "__require",
    },
    banner:
      'import { createRequire as __createRequire } from "node:module";' +
      "const __require = __createRequire(import.meta.url), __module = {};",
  };
  const { code } = await esbuild
    .transform(source, { ...options, ...(isCommonJs ? { format: "cjs" } : asModule) })
    .catch((failure) => {
      const error = new SyntaxError(failure.message);
      error.stack = `SyntaxError: ${failure.message}`;
      throw error;
    });
  return { format: isCommonJs ? "commonjs" : "module", source: code, shortCircuit: true };
}
