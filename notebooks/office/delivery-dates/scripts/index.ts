import { addBusinessDays, format, parseISO } from "date-fns";
import { z } from "zod";

const Order = z.object({ placed: z.iso.date(), shipping: z.enum(["standard", "express"]) });
const BUSINESS_DAYS = { standard: 4, express: 1 };

/** The day on which an order arrives, such as "Monday 9 March". */
export function deliveryDay(order: unknown): string {
  const { placed, shipping } = Order.parse(order);
  return format(addBusinessDays(parseISO(placed), BUSINESS_DAYS[shipping]), "EEEE d MMMM");
}
