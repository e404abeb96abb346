// `Intl` and the `toLocale…` methods. They hold no locale data: icu.js answers each question.

const ERRORS = { RangeError, TypeError };
const METHODS = {
  Collator: [],
  DateTimeFormat: ["formatToParts", "formatRange", "formatRangeToParts"],
  DisplayNames: ["of"],
  DurationFormat: ["format", "formatToParts"],
  ListFormat: ["format", "formatToParts"],
  NumberFormat: ["formatToParts", "formatRange", "formatRangeToParts"],
  PluralRules: ["select", "selectRange"],
  RelativeTimeFormat: ["format", "formatToParts"],
  Segmenter: [],
};
const CALLABLE_WITHOUT_NEW = ["Collator", "DateTimeFormat", "NumberFormat"];

function replace(key, value) {
  const original = this[key];
  if (original instanceof Date) return { $: "Date", text: String(original.getTime()) };
  if (typeof value === "bigint") return { $: "BigInt", text: String(value) };
  if (typeof value === "number" && (!Number.isFinite(value) || Object.is(value, -0))) {
    return { $: "Number", text: value === 0 ? "-0" : String(value) };
  }
  if (value === undefined) return { $: "undefined" };
  if (value instanceof Locale) return String(value);
  return typeof value === "object" && value?.[Symbol.iterator] ? [...value] : value;
}

function ask(...question) {
  const { value, error } = JSON.parse(host("intl", JSON.stringify(question, replace)));
  if (error) throw new (ERRORS[error.name] ?? Error)(error.message);
  return value;
}

// The arguments that each formatter was made with, as they were then.
const recipes = new WeakMap();

function makeService(name) {
  function Service(locales, options) {
    if (!new.target && CALLABLE_WITHOUT_NEW.includes(name)) return new Service(locales, options);
    if (!new.target) throw new TypeError(`Constructor Intl.${name} requires 'new'`);
    const recipe = JSON.stringify([name, locales, options], replace);
    ask("make", recipe);
    recipes.set(this, recipe);
  }
  Object.defineProperty(Service, "name", { value: name });
  Object.defineProperty(Service.prototype, Symbol.toStringTag, { value: `Intl.${name}` });
  Service.supportedLocalesOf = (...args) => ask("supportedLocalesOf", name, ...args);
  for (const method of [...METHODS[name], "resolvedOptions"]) {
    Service.prototype[method] = function (...args) {
      return ask("use", recipes.get(this), method, args);
    };
  }
  return Service;
}

const Intl = Object.fromEntries(Object.keys(METHODS).map(name => [name, makeService(name)]));
Object.defineProperty(Intl, Symbol.toStringTag, { value: "Intl" });

// These methods are bound, so that they can be handed to `map` and `sort`.
function defineBound(Service, name, bind) {
  Object.defineProperty(Service.prototype, name, {
    configurable: true,
    get() {
      return bind(recipes.get(this));
    },
  });
}
const bindFormat = recipe => value => ask("use", recipe, "format", [value]);
defineBound(Intl.NumberFormat, "format", bindFormat);
defineBound(Intl.DateTimeFormat, "format", bindFormat);
defineBound(Intl.Collator, "compare", recipe => (a, b) => compare(recipe, String(a), String(b)));

// A sort compares each string many times. So a string's rank is asked for once, and only strings
// of one rank, or of none, are sent to be compared.
const ranks = new Map();

function compare(recipe, a, b) {
  if (!ranks.has(recipe)) ranks.set(recipe, new Map());
  const known = ranks.get(recipe);
  const [x, y] = [a, b].map(text => {
    if (!known.has(text)) known.set(text, ask("rank", recipe, text) ?? NaN);
    return known.get(text);
  });
  return a === b ? 0 : Math.sign(x - y) || ask("use", recipe, "compare", [a, b]);
}

// The commonest comparison of all, of ASCII in the default locale, needs no question.
const ASCII_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
const isAscii = text => /^[ -~]*$/.test(text);

function compareAscii(a, b) {
  const [x, y] = [a.toLowerCase(), b.toLowerCase()];
  if (x === y) return a === b ? 0 : a > b ? -1 : 1; // lower case comes first
  let at = 0;
  while (x[at] === y[at]) at++;
  return ASCII_ORDER.indexOf(x[at] ?? "\0") < ASCII_ORDER.indexOf(y[at] ?? "\0") ? -1 : 1;
}

function localeCompare(a, b, locales, options) {
  const isDefault = locales === undefined && options === undefined;
  if (isDefault && isAscii(a) && isAscii(b)) return compareAscii(a, b);
  return compare(JSON.stringify(["Collator", locales, options], replace), a, b);
}

Intl.Segmenter.prototype.segment = function (text) {
  const input = String(text);
  const segments = ask("segment", recipes.get(this), input).map(part => ({ ...part, input }));
  return {
    [Symbol.iterator]: () => segments.values(),
    containing: (at = 0) => segments.find(s => s.index <= at && at < s.index + s.segment.length),
  };
};

class Locale {
  #facts;

  constructor(tag, options) {
    this.#facts = ask("locale", tag, options);
    for (const [name, value] of Object.entries(this.#facts.fields)) {
      Object.defineProperty(this, name, { value });
      const getter = `get${name[0].toUpperCase()}${name.slice(1)}`;
      if (typeof value === "object") Object.defineProperty(this, getter, { value: () => value });
    }
  }

  maximize() {
    return new Locale(this.#facts.maximal);
  }

  minimize() {
    return new Locale(this.#facts.minimal);
  }

  toString() {
    return this.#facts.tag;
  }
}

Intl.Locale = Locale;
Intl.getCanonicalLocales = locales => ask("getCanonicalLocales", locales);
Intl.supportedValuesOf = key => ask("supportedValuesOf", key);

function callMethod(kind, name, receiver, args) {
  if (name === "localeCompare") {
    return localeCompare(String(receiver), String(args[0]), args[1], args[2]);
  }
  // A Decimal goes as its text, so that none of its digits is lost.
  const isNumber = kind === "Number" || kind === "BigInt";
  const isDecimal = receiver.constructor.name === "Decimal";
  const value = kind === "Date" || isDecimal ? receiver : receiver.valueOf();
  if (!isNumber) return ask("callMethod", name, value, args[0], args[1]);
  return bindFormat(JSON.stringify(["NumberFormat", args[0], args[1]], replace))(value);
}

var library = { Intl, callMethod };
