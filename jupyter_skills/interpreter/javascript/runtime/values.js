// Values cross as JSON. What JSON would alter becomes {"$js": [kind, content]}; see
// sandbox/guest/values.py.

// Taken now, since a cell may declare variables of these names.
const { ArrayBuffer, BigInt, Date, Map, Number, Object, Set, String, Uint8Array } = globalThis;

const TAG = "$js";
const tagged = (kind, content) => ({ [TAG]: [kind, content] });
const { parse, stringify } = JSON;
const { getPrototypeOf, hasOwn } = Object;
const { isArray } = Array;
const PLAIN = Object.prototype;
const SAFE = Number.MAX_SAFE_INTEGER;

// A Date has no zone and no microseconds, and an array's index holds only for its first order.
// So each goes back as it came only if it is unchanged.
const origins = new WeakMap();

// The columns and the index of a DataFrame, by its array and by each row, so that they are still
// known after a filter or a sort.
const layouts = new WeakMap();

let encoding = false;

// A number that keeps the exact value that Python gave it. Arithmetic gives ordinary numbers.
export class Exact extends Number {
  #text;
  #tag;

  constructor(number, text, tag) {
    super(number);
    [this.#text, this.#tag] = [text, tag];
  }

  toString() {
    return this.#text;
  }

  toJSON() {
    return encoding ? this.#tag : this.#text;
  }
}
class Decimal extends Exact {}
class Duration extends Exact {}

// What `toJSON` gives for an exact number, which is not to be taken for the author's own object.
class Tag {
  constructor(kind, content) {
    this.value = tagged(kind, content);
  }
}

// JSON.stringify would give "{}" for a Map or a Set, which the author of the code did not choose.
function withJson(value, convert) {
  const toJSON = () => (encoding ? value : convert(value));
  return Object.defineProperty(value, "toJSON", { value: toJSON });
}

const REVIVERS = {
  bigint: digits => BigInt(`0x${digits.replace("-", "")}`) * (digits[0] === "-" ? -1n : 1n),
  bytes: text => Uint8Array.fromBase64(text),
  date([time, text]) {
    const date = new Date(time);
    origins.set(date, [time, text]);
    return date;
  },
  decimal: text => new Decimal(text, text, new Tag("decimal", text)),
  duration: ([micro, text]) => new Duration(micro / 1000, text, new Tag("duration", micro)),
  float: Number,
  indexed([items, index]) {
    origins.set(items, [...items]);
    return Object.defineProperty(items, "index", { value: index });
  },
  map: entries => withJson(new Map(entries), Object.fromEntries),
  object: Object.fromEntries,
  records([layout, ...rows]) {
    for (const key of [rows, ...rows]) layouts.set(key, layout);
    return rows;
  },
  set: items => withJson(new Set(items), set => [...set]),
  undefined: () => undefined,
};

function revive(key, value) {
  const tag = value?.[TAG];
  return tag ? REVIVERS[tag[0]](tag[1]) : value;
}

export function decode(text) {
  return text.includes(`"${TAG}"`) ? parse(text, revive) : parse(text);
}

export class ConversionError extends TypeError {
  name = "ConversionError";
}

function refuse(what, key) {
  const where = key === "" ? "" : ` (at "${key}")`;
  throw new ConversionError(`${what}${where} cannot pass to Python. Return plain data.`);
}

function replaceDate(date, key) {
  const time = date.getTime();
  if (Number.isNaN(time)) refuse("An invalid Date", key);
  const origin = origins.get(date);
  return tagged("date", origin?.[0] === time ? origin[1] : date.toISOString());
}

function replaceObject(value, key) {
  if (value instanceof Tag) return value.value;
  if (value instanceof Map) return tagged("map", [...value]);
  if (value instanceof Set) return tagged("set", [...value]);
  if (value instanceof ArrayBuffer) value = new Uint8Array(value);
  if (value instanceof Uint8Array) return tagged("bytes", value.toBase64());
  if (ArrayBuffer.isView(value) && "length" in value) return [...value];
  const kind = PLAIN.toString.call(value).slice(8, -1);
  if (kind === "Promise") refuse("A promise that was not awaited", key);
  if (kind !== "Object" && kind !== "Module") refuse(`A value of type ${kind}`, key);
  return hasOwn(value, TAG) ? tagged("object", Object.entries(value)) : value;
}

// This runs for every value of every call, so the common cases come first.
function replace(key, value) {
  const type = typeof value;
  if (type === "string") {
    // A Date has already been turned into its text, of 24 or 27 characters.
    return value.length < 24 || !(this[key] instanceof Date) ? value : replaceDate(this[key], key);
  }
  if (type === "number") {
    if (value === 0) return 1 / value > 0 ? 0 : tagged("float", "-0");
    return value <= SAFE && value >= -SAFE ? value : tagged("float", String(value));
  }
  if (type === "object") {
    if (value === null) return this[key] instanceof Date ? replaceDate(this[key], key) : null;
    if (isArray(value) || (getPrototypeOf(value) === PLAIN && !(TAG in value))) return value;
    return replaceObject(value, key);
  }
  if (type === "boolean") return value;
  if (type === "undefined") return null;
  if (type === "bigint") return tagged("bigint", value.toString(16));
  return refuse(`A ${type}`, key);
}

// An array's `index` has no place in a Python list, so a value with one is better shown as text.
function replaceWhole(key, value) {
  if (isArray(value) && isArray(value.index)) refuse("An array with an index", key);
  return replace.call(this, key, value);
}

// A Python function can take a DataFrame or a Series, if the array still is one.
function replaceArgument(key, value) {
  if (!isArray(value)) return replace.call(this, key, value);
  const items = origins.get(value);
  if (items?.length === value.length && items.every((item, n) => Object.is(item, value[n]))) {
    return tagged("indexed", [items, value.index]);
  }
  const layout = layouts.get(value.length ? value[0] : value);
  const isTable = layout && value.every(row => layouts.get(row) === layout);
  return isTable ? tagged("records", [layout, ...value]) : value;
}

export const encode = value => spell(value, replace);
export const encodeWhole = value => spell(value, replaceWhole);

// An argument or a keyword that is `undefined` leaves its parameter at the default.
export function encodeArguments(values) {
  const last = values.at(-1);
  function replaceOne(key, value) {
    const isOmitted = value === undefined && (this === values || (this === last && !isArray(last)));
    return isOmitted ? tagged("undefined", null) : replaceArgument.call(this, key, value);
  }
  return spell(values, replaceOne);
}

function spell(value, replacer) {
  try {
    encoding = true;
    return stringify(value, replacer);
  } catch (error) {
    if (error?.message === "circular reference") refuse("A value that contains itself", "");
    throw error;
  } finally {
    encoding = false;
  }
}
