// Adds what QuickJS lacks. Each part is loaded when it is first touched, so the rest cost nothing.

// Taken now, since a cell may declare variables of these names.
const { Array, BigInt, Date, Error, Function, Map, Number, Object, String, Uint8Array } = globalThis;

const GLOBALS = {
  Intl: "intl",
  TextDecoder: "libraries/text",
  TextEncoder: "libraries/text",
  URL: "libraries/url",
  URLSearchParams: "libraries/url",
  structuredClone: "libraries/clone",
};

// QuickJS has these methods, but they ignore the locale.
const LOCALE_METHODS = [
  [BigInt, "toLocaleString"],
  [Date, "toLocaleString", "toLocaleDateString", "toLocaleTimeString"],
  [Number, "toLocaleString"],
  [String, "localeCompare", "toLocaleLowerCase", "toLocaleUpperCase"],
];

const define = (owner, name, value) =>
  Object.defineProperty(owner, name, { value, configurable: true, writable: true });

// Runs a script that sets `library`, as esbuild makes them.
export function evaluate(code, host) {
  Error.stackTraceLimit = 100; // so that a stack reaches through the library to the author's line
  return Function("host", `${code}\n;return library`)(host);
}

// Returns the function that gives a library by its name.
export function installGlobals(host) {
  const loaded = new Map();

  function library(name) {
    if (loaded.has(name)) return loaded.get(name);
    const code = host("library", name);
    if (code === null) {
      throw new Error(`jupyter-skills lacks its ${name}.js, which is built when it is installed.`);
    }
    loaded.set(name, {}); // a library that looks for a native version of itself finds none
    try {
      return loaded.set(name, evaluate(code, host)).get(name);
    } catch (error) {
      loaded.delete(name);
      throw error;
    }
  }

  for (const [name, file] of Object.entries(GLOBALS)) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: () => library(file)[name],
      set: value => define(globalThis, name, value),
    });
  }
  for (const [kind, ...names] of LOCALE_METHODS) {
    for (const name of names) {
      define(kind.prototype, name, function (...args) {
        return library("intl").callMethod(kind.name, name, this, args);
      });
    }
  }
  for (const kind of [Array, Object.getPrototypeOf(Uint8Array)]) {
    define(kind.prototype, "toLocaleString", function (...args) {
      return Array.from(this, item => item?.toLocaleString(...args) ?? "").join();
    });
  }
  return library;
}
