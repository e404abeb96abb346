// Values as text, for `console` and for an agent: JSON wherever JSON can say it.

import { Exact } from "./values.js";

// Taken now, since a cell may declare variables of these names.
const { Array, ArrayBuffer, Date, Error, JSON, Map, Object, Promise, RegExp, Set, String } =
  globalThis;

export function show(value, parents = []) {
  switch (typeof value) {
    case "string":
      return JSON.stringify(value);
    case "bigint":
      return `${value}n`;
    case "function":
      return `[Function ${value.name || "(anonymous)"}]`;
    case "object":
      if (value === null) return "null";
      return parents.includes(value) ? "[Circular]" : showObject(value, [...parents, value]);
    default:
      return Object.is(value, -0) ? "-0" : String(value);
  }
}

function showObject(value, parents) {
  const items = list => Array.from(list, item => show(item, parents)).join(", ");
  const pairs = list => Array.from(list, pair => pair.map(x => show(x, parents)).join(": "));
  if (Array.isArray(value)) {
    return `[${items(value)}]${Array.isArray(value.index) ? ` (index: ${items(value.index)})` : ""}`;
  }
  if (value instanceof Exact) return `${value.constructor.name}(${value})`;
  if (value instanceof Date) return `Date(${value.toJSON() ?? "invalid"})`;
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Promise) return "[Promise]";
  if (value instanceof Set) return `Set {${items(value)}}`;
  if (value instanceof Map) return `Map {${pairs(value).join(", ")}}`;
  if (ArrayBuffer.isView(value)) return `${value.constructor.name} [${items(value)}]`;
  return `{${pairs(Object.entries(value)).join(", ")}}`;
}

const plain = value => (typeof value === "string" ? value : show(value));

function format(values) {
  if (typeof values[0] === "string" && values.length > 1) {
    const fill = mark => (mark === "%%" ? "%" : values.length ? plain(values.shift()) : mark);
    values.unshift(values.shift().replace(/%[sdifoOj%]/g, fill));
  }
  return `${values.map(plain).join(" ")}\n`;
}

export function makeConsole(write) {
  const to = stream => (...values) => void write(stream, format(values));
  const [log, error] = [to("stdout"), to("stderr")];
  const assert = (holds, ...values) => (holds ? undefined : error("Assertion failed", ...values));
  const ignore = () => {};
  return {
    ...{ log, info: log, debug: log, dir: log, table: log, group: log },
    ...{ error, warn: error, trace: error, assert },
    ...{ groupEnd: ignore, time: ignore, timeEnd: ignore },
  };
}
