// Values cross as JSON. What JSON would alter becomes {"$js": [kind, content]}; see values.py.

// Taken now, since a cell may declare variables of these names.
const { ArrayBuffer, BigInt, Date, Map, Number, Object, Set, String, Uint8Array } = globalThis;

const TAG = "$js";
const tagged = (kind, content) => ({ [TAG]: [kind, content] });
const { parse, stringify } = JSON;
const { getPrototypeOf, hasOwn } = Object;
const { isArray } = Array;
const PLAIN = Object.prototype;
const SAFE = Number.MAX_SAFE_INTEGER;

// A Date has no zone and no microseconds, so one that goes back unchanged goes as it came.
const origins = new WeakMap();

const REVIVERS = {
  bigint: digits => BigInt(`0x${digits.replace("-", "")}`) * (digits[0] === "-" ? -1n : 1n),
  bytes: text => Uint8Array.fromBase64(text),
  date([time, text]) {
    const date = new Date(time);
    origins.set(date, [time, text]);
    return date;
  },
  float: Number,
  map: entries => new Map(entries),
  object: Object.fromEntries,
  set: items => new Set(items),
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

export function encode(value) {
  try {
    return stringify(value, replace);
  } catch (error) {
    if (error?.message === "circular reference") refuse("A value that contains itself", "");
    throw error;
  }
}
