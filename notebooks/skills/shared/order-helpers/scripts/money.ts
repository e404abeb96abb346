/** Adds amounts in whole cents, so that 0.10 and 0.20 make 0.30. */
export function sumEuros(amounts: number[]): number {
  let cents = 0;
  for (const amount of amounts) {
    if (!Number.isFinite(amount)) {
      throw new TypeError(`An amount must be a number, not ${JSON.stringify(amount)}`);
    }
    cents += Math.round(amount * 100);
  }
  return cents / 100;
}
