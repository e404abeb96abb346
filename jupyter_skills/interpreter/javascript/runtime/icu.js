// Answers the questions of intl.js. It runs in Node or in a bare V8, which have ICU's data.
// Only data reaches it: a skill's code never runs here.

const DEFAULT_LOCALE = "en-US";
const MAX_FORMATTERS = 1000;
const MAX_RANKED_CHARACTERS = 5_000_000;
const LOCALE_FIELDS = `baseName calendar caseFirst collation hourCycle language numberingSystem
  numeric region script calendars collations hourCycles numberingSystems textInfo timeZones
  weekInfo`.split(/\s+/);

const REVIVERS = { BigInt, Date: text => new Date(Number(text)), Number, undefined() {} };
const parse = text => JSON.parse(text, (_, v) => (v?.$ ? REVIVERS[v.$](v.text) : v));

// The answers must not depend on the machine's own locale and time zone.
const inUtc = options => ({ timeZone: "UTC", ...options });

function supported(locales, Service) {
  const [first = DEFAULT_LOCALE] = Intl.getCanonicalLocales(locales);
  if (/^(und|default)\b/.test(first)) return DEFAULT_LOCALE;
  if (!Service.supportedLocalesOf(first).length) {
    throw new RangeError(`The engine has no ${Service.name} data for the locale "${first}"`);
  }
  return first;
}

// ICU falls back in silence from what it has no data for.
function refuseFallback(formatter, locale, options) {
  const resolved = formatter.resolvedOptions();
  for (const key of ["calendar", "collation", "numberingSystem"].filter(key => key in resolved)) {
    const wanted = new Intl.Locale(locale, { [key]: options?.[key] })[key];
    if (wanted && wanted !== resolved[key] && wanted !== "standard") {
      throw new RangeError(`The engine has no ${key} "${wanted}" for the locale "${locale}"`);
    }
  }
}

const formatters = new Map();

function formatter(recipe) {
  if (!formatters.has(recipe)) {
    const [name, locales, options] = parse(recipe);
    if (!Intl[name]) throw new RangeError(`Node ${process.version} has no Intl.${name}`);
    const locale = supported(locales, Intl[name]);
    const made = new Intl[name](locale, name === "DateTimeFormat" ? inUtc(options) : options);
    refuseFallback(made, locale, options);
    if (formatters.size >= MAX_FORMATTERS) formatters.clear();
    formatters.set(recipe, made);
  }
  return formatters.get(recipe);
}

// For each collator, the strings that it has seen, in order. Ranks never fall along that order.
const orders = new Map();
let rankedCharacters = 0;

function rank(recipe, text) {
  const { compare } = formatter(recipe);
  if (!orders.has(recipe)) orders.set(recipe, []);
  const order = orders.get(recipe);
  let [low, high] = [0, order.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const sign = compare(text, order[middle].text);
    if (!sign) return order[middle].rank;
    if (sign < 0) high = middle;
    else low = middle + 1;
  }
  if ((rankedCharacters += text.length + 20) > MAX_RANKED_CHARACTERS) return null;
  const [before, after] = [order[low - 1]?.rank, order[low]?.rank];
  const rank = ((before ?? (after ?? 0) - 2) + (after ?? (before ?? 0) + 2)) / 2;
  order.splice(low, 0, { text, rank });
  return rank;
}

const ANSWERS = {
  rank,
  getCanonicalLocales: Intl.getCanonicalLocales,
  supportedValuesOf: Intl.supportedValuesOf,
  supportedLocalesOf: (name, ...args) => Intl[name].supportedLocalesOf(...args),
  make: recipe => void formatter(recipe),
  use: (recipe, method, args) => formatter(recipe)[method](...args),
  segment: (recipe, text) =>
    Array.from(formatter(recipe).segment(text), part => ({ ...part, input: 0 })),
  callMethod(name, value, locales, options) {
    if (typeof value === "string") return value[name](locales ?? DEFAULT_LOCALE);
    const locale = supported(locales, Intl.DateTimeFormat);
    const { calendar, numberingSystem } = options ?? {};
    formatter(JSON.stringify(["DateTimeFormat", locale, { calendar, numberingSystem }]));
    return value[name](locale, inUtc(options));
  },
  locale(tag, options) {
    const locale = new Intl.Locale(tag, options);
    const read = name => locale[`get${name[0].toUpperCase()}${name.slice(1)}`]?.() ?? locale[name];
    const fields = Object.fromEntries(LOCALE_FIELDS.map(name => [name, read(name)]));
    const [maximal, minimal] = [locale.maximize(), locale.minimize()].map(String);
    return { tag: String(locale), fields, maximal, minimal };
  },
};

function answer(question) {
  try {
    const [operation, ...args] = parse(question);
    return JSON.stringify({ value: ANSWERS[operation](...args) });
  } catch (error) {
    return JSON.stringify({ error: { name: error.name, message: error.message } });
  }
}

// Under Node, answer each line of standard input. A Node that is too old for that says nothing.
function serve() {
  if (parseInt(process.versions.node) < 20 || process.config.variables.icu_small) return;
  const say = line => process.stdout.write(`${line}\n`);
  let rest = "";
  process.stdin.setEncoding("utf8").on("data", text => {
    rest += text;
    if (!text.endsWith("\n")) return;
    say(answer(rest));
    rest = "";
  });
  say("ready");
}
