/** What is to be extracted. Dates are ISO 8601, and a field that an invoice lacks is null. */
export interface Invoice {
  number: string | null;
  date: string | null;
  due: string | null;
  subtotal: number | null;
  tax: number | null;
  total: number | null;
}

export type Field = keyof Invoice;

export const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export function cents(amount: number): number {
  return Math.round(amount * 100) / 100;
}
