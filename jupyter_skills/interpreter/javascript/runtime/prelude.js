// Runs first in every context, and carries out the requests that context.py makes.

import { evaluate, installGlobals } from "./globals.js";
import { makeConsole, show } from "./show.js";
import { ConversionError, decode, encode, encodeArguments, encodeWhole } from "./values.js";

// Taken now, since a cell may declare variables of these names.
const { Error, JSON, Object, Promise, Proxy, Reflect, String, __host: host } = globalThis;
delete globalThis.__host;
globalThis.console = makeConsole((stream, text) => host("write", stream, text.toWellFormed()));
const library = installGlobals(host);

// Errors that Python raised, by their number there, so that one left uncaught is raised again.
const raised = new WeakMap();

function raise({ message, number }) {
  const error = new Error(message);
  raised.set(error, number);
  throw error;
}

// The stack from where an error was made, without the constructors of the author's error classes.
function stackOf(error) {
  let stack = String(error.stack ?? "");
  const classes = [];
  for (let kind = error.constructor; kind?.name; kind = Object.getPrototypeOf(kind)) {
    classes.push(`    at ${kind.name} (`);
  }
  while (classes.some(frame => stack.startsWith(frame))) stack = stack.replace(/.*\n?/, "");
  return stack;
}

function describe(error) {
  const isError = error instanceof Error;
  return JSON.stringify({
    name: isError ? String(error.name) : "",
    message: isError ? String(error.message).toWellFormed() : show(error),
    stack: isError ? stackOf(error) : "",
    number: raised.get(error),
  });
}

// Each imported skill as it is now: its namespace, or why it cannot be had.
const skills = new Map();
const used = new Set();

let attempts = 0;

async function load(spec) {
  try {
    // The engine remembers what each specifier resolved to, and the host must decide every time.
    skills.set(spec, { namespace: await import(`${spec}?${++attempts}`) });
  } catch (error) {
    skills.set(spec, { failure: JSON.parse(host("explain", spec, describe(error))) });
  }
}

function current(spec) {
  const { namespace, failure } = skills.get(spec);
  return namespace ?? raise(failure);
}

function use(spec) {
  if (!used.has(spec)) host("use", spec);
  used.add(spec);
}

// A cell keeps what it imported, so it is given stand-ins that look up the newest code.
function followFunction(spec, name) {
  const newest = () => {
    use(spec);
    const value = current(spec)[name];
    if (typeof value !== "function") throw new TypeError(`${spec} no longer exports ${name}()`);
    return value;
  };
  return new Proxy(function () {}.bind(), {
    apply: (_, self, args) => Reflect.apply(newest(), self, args),
    construct: (_, args, target) => Reflect.construct(newest(), args, target),
    get: (_, key) => newest()[key],
  });
}

function followModule(spec) {
  const get = (_, name) => {
    const value = current(spec)[name];
    return typeof value === "function" ? followFunction(spec, name) : value;
  };
  return new Proxy(Object.create(null), {
    get,
    has: (_, name) => name in current(spec),
    ownKeys: () => Object.keys(current(spec)),
    getOwnPropertyDescriptor: (_, name) =>
      name in current(spec)
        ? { value: get(_, name), enumerable: true, configurable: true }
        : undefined,
  });
}

// The namespaces of each bundle of packages, by its key.
const bundles = new Map();

// The text of a module that exports one namespace of a bundle, or else "!" and an error.
function packageModule(key, code, spec) {
  try {
    if (!bundles.has(key)) bundles.set(key, evaluate(code));
  } catch (error) {
    return `!${describe(error)}`;
  }
  const quote = JSON.stringify;
  const lines = Object.keys(bundles.get(key)[spec]).map(
    (name, n) => `const _${n} = all[${quote(name)}]; export { _${n} as ${quote(name)} };`,
  );
  return `const all = __skills.bundle(${quote(key)})[${quote(spec)}]; ${lines.join("")}`;
}

Object.defineProperty(globalThis, "__skills", {
  value: Object.freeze({
    decode,
    library,
    bundle: key => bundles.get(key),
    async import(spec) {
      await load((spec = String(spec)));
      current(spec);
      use(spec);
      return followModule(spec);
    },
    async python(spec, name, args) {
      const { value, failure } = decode(host("call", spec, name, encodeArguments(args)));
      return failure ? raise(failure) : value;
    },
  }),
});

const reach = (spec, keys) => keys.reduce((value, key) => value?.[key], current(spec));

function members(object) {
  const prototype = Object.getPrototypeOf(object);
  const isInstance = prototype && prototype !== Object.prototype;
  const methods = isInstance ? Object.getOwnPropertyNames(prototype) : [];
  return [...Object.keys(object), ...methods.filter(name => name !== "constructor")];
}

const hasFunctions = value =>
  /Object]|Module]/.test(Object.prototype.toString.call(value)) &&
  members(value).some(name => typeof value[name] === "function");

const OPERATIONS = {
  names: ({ spec, keys }) => members(reach(spec, keys)),
  get({ spec, keys }) {
    const [owner, name] = [reach(spec, keys.slice(0, -1)), keys.at(-1)];
    if (!(name in Object(owner))) return ["missing", null];
    const value = owner[name];
    if (typeof value === "function") return ["function", null];
    return hasFunctions(value) ? ["namespace", null] : ["value", value];
  },
  call: ({ spec, keys, args }) => reach(spec, keys.slice(0, -1))[keys.at(-1)](...args),
  cell({ variables, result }) {
    used.clear();
    Object.assign(globalThis, variables);
    present = RESULTS[result];
  },
};

// The forms in which a cell's last value can be asked for.
const RESULTS = {
  value: value => value,
  text: value => (value === undefined ? null : show(value)),
  display(value) {
    try {
      encodeWhole(value);
      return value;
    } catch (error) {
      if (!(error instanceof ConversionError)) throw error;
      console.log(value);
    }
  },
};
let present;

// An outcome is "=" and a value, or "!" and an error. One that has to wait is left in `slot`.
let slot;

function settle(action) {
  const mine = (slot = { outcome: "" });
  const succeed = value => (mine.outcome = `=${encode(value)}`);
  const fail = error => (mine.outcome = `!${describe(error)}`);
  try {
    const value = action();
    if (typeof value?.then === "function") Promise.resolve(value).then(succeed).catch(fail);
    else succeed(value);
  } catch (error) {
    fail(error);
  }
  return take();
}

function take() {
  const { outcome } = slot;
  slot.outcome = "";
  return outcome;
}

async function loadAll(specs) {
  for (const spec of specs) await load(spec);
}

globalThis.__prelude = {
  start: text =>
    settle(() => {
      const request = decode(text);
      const operate = () => OPERATIONS[request.operation](request);
      return request.load.length ? loadAll(request.load).then(operate) : operate();
    }),
  follow: cell => settle(() => cell.then(last => last.value).then(present)),
  take,
  package: packageModule,
};
