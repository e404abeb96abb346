// What a skill's tests assert with: Vitest's `expect` and spies, and Node's `assert`.

import * as vitest from "@vitest/expect";
import * as chai from "chai";

export * as spies from "@vitest/spy";
export { printDiffOrStringify } from "@vitest/utils/diff";
export { default as assert } from "assert";
export { chai, vitest };
