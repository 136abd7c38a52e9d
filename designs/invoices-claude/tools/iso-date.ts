import { readDate } from "../../invoices/dates.ts";

export default ({ input }: { input: { printed: string } }): string => {
  const date = readDate(input.printed.trim());
  if (date === null) throw new Error("That is not a date that this tool can read.");
  return date;
};
