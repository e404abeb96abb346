import { sumEuros } from "./money";

export interface Order {
  id: string;
  status: "open" | "paid" | "shipped" | "cancelled";
  total: number;
  placed: Date | string;
}

/** How many days a paid order may wait before it is late. */
export const SHIP_WITHIN_DAYS = 3;

const DAY = 24 * 60 * 60 * 1000;

/** Groups orders by their status. */
export function groupByStatus(orders: Order[]): Record<string, Order[]> {
  const groups: Record<string, Order[]> = {};
  for (const order of orders) {
    (groups[order.status] ??= []).push(order);
  }
  return groups;
}

/** The total in euros of the orders that were not cancelled. */
export function revenue(orders: Order[]): number {
  const kept = orders.filter(order => order.status !== "cancelled");
  return sumEuros(kept.map(order => order.total));
}

/** The ids of paid orders that have waited too long to be shipped. */
export function lateOrders(orders: Order[], today: Date | string): string[] {
  const cutoff = new Date(today).getTime() - SHIP_WITHIN_DAYS * DAY;
  return orders
    .filter(order => order.status === "paid" && new Date(order.placed).getTime() < cutoff)
    .map(order => order.id);
}
