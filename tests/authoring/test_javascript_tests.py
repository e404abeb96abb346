"""`test` runs `*.test.ts` and `*.test.js`, and accounts for each file named like a test."""

from xml.etree import ElementTree

from tests.support import make_skill, write

INDEX = """export const next = (hour: number) => hour + 12;
export async function late(): Promise<never> {
  throw new RangeError("too late");
}
"""
VITEST = """import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { late, next } from "../index";
const log: string[] = [];
describe("next", () => {
  beforeAll(() => void log.push("open"));
  afterAll(() => void log.push("close"));
  beforeEach(() => void log.push("each"));
  it.each([[1, 13], [2, 0]])("of %i is %i", (hour, want) => {
    expect(next(hour)).toBe(want);
  });
  it.skip("later", () => {});
});
it("ran the hooks", () => expect(log).toEqual(["open", "each", "each", "close"]));
it("shows a difference", () => {
  console.log("seen");
  expect({ a: [1, 2] }).toEqual({ a: [1, 3] });
});
it("matches", async () => {
  const spy = vi.fn(next);
  expect({ at: spy(1) }).toMatchObject({ at: expect.any(Number) });
  expect(spy).toHaveBeenCalledWith(1);
  await expect(late()).rejects.toThrow(RangeError);
});
it("is not awaited", () => void expect(late()).resolves.toBe(1));
it("counts", () => expect.assertions(1));
it("throws", () => late());
it("recurses", function again() { again(); });
it("goes on", done => { Promise.resolve().then(() => done()); });
it.todo("one day");
"""
NODE = """import test from "node:test";
import assert from "node:assert/strict";
import { next } from "@/skills/tide";
test("is strict", () => {
  assert.throws(() => assert.equal(next(1), "13"));
  assert.deepEqual(new Map([[1, [2]]]), new Map([[1, [2]]]));
});
test("has parts", t => {
  t.test("part", () => assert.deepEqual([next(1)], [14]));
});
test("skips itself", t => t.skip("No tide."));
"""


def outcomes(suite):
    return {c["name"].rpartition("::")[2]: (c["outcome"], c["message"]) for c in suite["cases"]}


def test_each_style_of_test_and_each_way_to_end(root, cli):
    files = {
        "index.ts": INDEX,
        "tests/index.test.ts": VITEST,
        "lib/node.spec.js": NODE,
        "tests/broken.test.ts": "\nimport { nope } from './gone'; nope()",
        "tests/empty.test.js": "",
        "tests/test_it.sh": "exit 1",
        "scripts/test_connection.py": "raise SystemExit",
        "assets/sample.test.ts": "throw 1",
        "tests/test_a.py": "def test_a(): ...",
    }
    make_skill(root / "skills", "tide", files, entrypoint="index.ts")
    [suite] = cli("test tide --json", 1)["skills"]
    found = outcomes(suite)
    for name, (outcome, message) in {
        "next > of 1 is 13": ("passed", ""),
        "next > of 2 is 0": ("failed", "AssertionError: expected 14 to be +0"),
        "next > later": ("skipped", "Skipped."),
        "ran the hooks": ("passed", ""),
        "shows a difference": ("failed", "to deeply equal"),
        "matches": ("passed", ""),
        "is not awaited": ("failed", "instead of resolving"),
        "counts": ("failed", "expected 1 assertions, but got 0"),
        "throws": ("failed", "RangeError: too late"),
        "recurses": ("failed", "recursion limit"),
        "goes on": ("passed", ""),
        "one day": ("skipped", "still to be written"),
        "is strict": ("passed", ""),
        "has parts": ("failed", "part: Expected values to be strictly deep-equal"),
        "skips itself": ("skipped", "No tide."),
        "tests/broken.test.ts": ("error", "Cannot import './gone'"),
        "tests/empty.test.js": ("skipped", "No test was found"),
        "tests/test_it.sh": ("skipped", "Not run"),
        "scripts/test_connection.py": ("skipped", "only from tests/"),
        "assets/sample.test.ts": ("skipped", "it is in assets/"),
        "test_a": ("passed", ""),
    }.items():
        assert found[name][0] == outcome, (name, found[name])
        assert message in found.pop(name)[1], name
    assert found == {}
    cases = {case["name"].rpartition("::")[2]: case for case in suite["cases"]}
    places = [(cases[n]["path"], cases[n]["line"]) for n in ("next > of 2 is 0", "throws")]
    assert places == [("skills/tide/tests/index.test.ts", 9), ("skills/tide/index.ts", 3)]
    assert "-     3,\n+     2," in cases["shows a difference"]["details"]
    assert cases["shows a difference"]["details"].endswith("Output:\nseen")


def test_choosing_tests_and_reporting_for_ci(root, cli):
    files = {"index.ts": INDEX, "tests/index.test.ts": VITEST}
    make_skill(root / "skills", "tide", files, entrypoint="index.ts")
    shown = cli("test -k 'next of' --format github", 1)
    assert "::error file=skills/tide/tests/index.test.ts,line=9,title=" in shown
    assert shown.endswith("tide: 1 passed, 1 failed\n")
    assert "No test's name matches 'ebb'" in cli("test -k ebb", 1)

    write(root, {"skills/tide/tests/index.test.ts": "test.skip('a', () => {})"})
    report = ElementTree.fromstring(cli("test --format junit", 1))
    assert (report.get("skipped"), report.find(".//error").get("message")) == ("1", "No test ran.")
