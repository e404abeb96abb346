#!/usr/bin/env node
// Prints the customers who spent most, from a sales export on standard input.
const { readFileSync } = require("node:fs");

const count = Number(process.argv[2] ?? 3);
const spent = new Map();
for (const row of readFileSync(0, "utf8").trim().split("\n").slice(1)) {
  const [, customer, , quantity, price] = row.split(",");
  spent.set(customer, (spent.get(customer) ?? 0) + quantity * price);
}
const ranked = [...spent].sort(([, a], [, b]) => b - a);
for (const [customer, total] of ranked.slice(0, count)) {
  console.log(customer, total.toFixed(2));
}
