// Calls that must give Node's answers. The value is an object of them, each as JSON.

const LOCALES = "en-US en-GB de-DE fr-FR es-MX sv-SE ja-JP zh-CN hi-IN ar-EG".split(" ");
const ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Asia/Tokyo", "Asia/Kathmandu"];
const NUMBERS = [0, -0, 1.005, -1234.5, 1234567.891, 1e21, NaN, Infinity, 10n ** 25n];
const NUMBER_OPTIONS = [
  undefined,
  { style: "currency", currency: "EUR" },
  { style: "currency", currency: "JPY", currencyDisplay: "name" },
  { style: "currency", currency: "USD", currencySign: "accounting" },
  { style: "percent", maximumFractionDigits: 1 },
  { style: "unit", unit: "kilometer-per-hour", unitDisplay: "long" },
  { notation: "compact" },
  { notation: "scientific", signDisplay: "always" },
  { minimumFractionDigits: 2, useGrouping: false, roundingMode: "floor" },
  { style: "currency" },
];
// Either side of a change to summer time, and a year's last evening.
const DATES = ["2026-03-08T06:59:59Z", "2026-03-29T01:00Z", "1999-12-31T20:30Z"];
const DATE_OPTIONS = [
  {},
  { dateStyle: "long" },
  { dateStyle: "full", timeStyle: "long" },
  { weekday: "short", month: "short", day: "numeric" },
  { hour: "2-digit", minute: "2-digit", hour12: false, timeZoneName: "shortOffset" },
];
const WORDS = "z ä Z a10 a2 A2 å ö é e E 潮 汐 あ ア ش क ñ n _x -x".split(" ");
const COLLATOR_OPTIONS = [
  undefined,
  { numeric: true },
  { sensitivity: "base" },
  { caseFirst: "upper", ignorePunctuation: true },
];

const answers = {};

function note(name, call) {
  try {
    answers[name.map(part => JSON.stringify(part)).join(" ")] = JSON.stringify(call());
  } catch (error) {
    answers[name.map(part => JSON.stringify(part)).join(" ")] = error.name;
  }
}

for (const locale of LOCALES) {
  for (const options of NUMBER_OPTIONS) {
    note([locale, options], () => NUMBERS.map(n => n.toLocaleString(locale, options)));
    note([locale, options, "parts"], () => Intl.NumberFormat(locale, options).formatToParts(-1e4));
  }
  for (const timeZone of ZONES) {
    const dates = DATES.map(text => new Date(text));
    for (const options of DATE_OPTIONS.map(options => ({ ...options, timeZone }))) {
      note([locale, options], () => dates.map(new Intl.DateTimeFormat(locale, options).format));
      for (const method of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
        note([locale, options, method], () => dates[0][method](locale, options));
      }
    }
  }
  for (const options of COLLATOR_OPTIONS) {
    note([locale, options, "sort"], () => WORDS.toSorted(Intl.Collator(locale, options).compare));
    note([locale, options, "compare"], () => WORDS.map(w => w.localeCompare("e", locale, options)));
  }
  note([locale, "others"], () => [
    [0, 1, 2, 11].map(n => new Intl.PluralRules(locale).select(n)),
    new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(-1, "day"),
    new Intl.ListFormat(locale).format(new Set(["a", "b", "c"])),
    new Intl.DisplayNames(locale, { type: "region" }).of("CH"),
    Array.from(new Intl.Segmenter(locale).segment("é👩‍👩‍👧"), part => part.segment),
    String(new Intl.Locale(locale).maximize()),
    [1234.5, null, new Date(0)].toLocaleString(locale, { timeZone: "UTC" }),
  ]);
}

const ascii = Array.from({ length: 95 }, (_, n) => String.fromCharCode(32 + n));
const mixed = [...ascii, "", "aB", "Ab", "ab", "AB", "a b", "a-b", "abc"];
note(["ascii"], () => mixed.map(a => mixed.map(b => a.localeCompare(b) + 1).join("")));
// Each new string falls into the same gap, until no rank is left between its neighbours.
const crowded = ["ä", "z", ...Array.from({ length: 200 }, (_, n) => `ä${"b".repeat(n)}`)];
note(["crowded"], () => crowded.toSorted((a, b) => b.localeCompare(a, "de")));
note(["defaults"], () => [(1234.5).toLocaleString(), new Date(0).toLocaleString()]);
note(["invalid date"], () => new Date(NaN).toLocaleDateString("de"));
note(["case"], () => ["i".toLocaleUpperCase("tr"), "I".toLocaleLowerCase()]);
note(["bad zone"], () => new Date(0).toLocaleString("en", { timeZone: "Mars/Olympus" }));
note(["bad tag"], () => (1).toLocaleString("en_US"));

for (const text of ["https://bücher.example:443/a/../b c?q=1+2#é", "//x/y", "http://[::1", "a:b"]) {
  note(["URL", text], () => [URL.canParse(text), new URL(text, "http://h/").href]);
}
note(["query"], () => {
  const url = new URL("http://h/?b=2&a=%E6%BD%AE");
  url.searchParams.append("c", "x y&z");
  url.searchParams.sort();
  return [url, [...url.searchParams], String(new URLSearchParams({ k: "é" }))];
});
note(["encode"], () => [...new TextEncoder().encode("潮\ud800")]);
for (const label of ["utf-8", "utf-16le", "shift_jis", "nonsense"]) {
  note(["decode", label], () => new TextDecoder(label).decode(Uint8Array.of(0x92, 0xaa, 65, 0)));
}
note(["fatal"], () => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(255)));
note(["base64"], () => [btoa("é"), atob(" 6Q== ")]);
note(["bad base64"], () => atob("*"));
note(["clone"], () => {
  const value = { at: new Date(5), map: new Map([[1, new Set([/a/g])]]), bytes: Uint8Array.of(1) };
  const copy = structuredClone(Object.assign(value, { self: value }));
  const [pattern] = copy.map.get(1);
  return [copy.self === copy, copy.at !== value.at, copy.at, String(pattern), copy.bytes[0]];
});
note(["bad clone"], () => structuredClone({ f() {} }));

JSON.stringify(answers);
