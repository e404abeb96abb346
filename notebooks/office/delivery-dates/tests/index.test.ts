import { expect, test } from "vitest";
import { deliveryDay } from "../scripts/index";

test("skips the weekend", () => {
  expect(deliveryDay({ placed: "2026-03-06", shipping: "express" })).toBe("Monday 9 March");
});

test("refuses a day that does not exist", () => {
  expect(() => deliveryDay({ placed: "2026-02-30", shipping: "express" })).toThrow();
});
