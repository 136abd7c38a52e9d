import { MONTHS } from "./invoice.ts";

const DATE_FORMS = [
  /^(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)/,
  /^(?<day>\d\d)\.(?<month>\d\d)\.(?<year>\d{4})/,
  /^(?<month>\d\d)\/(?<day>\d\d)\/(?<year>\d{4})/,
  /^(?<day>\d\d?) (?<month>[A-Z][a-z]{2}) (?<year>\d{4})/,
  /^(?<month>[A-Z][a-z]{2}) (?<day>\d\d?), (?<year>\d{4})/,
];

/** The date at the start of the text, as YYYY-MM-DD. */
export function readDate(text: string): string | null {
  const parts = DATE_FORMS.map((form) => form.exec(text)?.groups).find(Boolean);
  const month = parts && (Number(parts.month) || MONTHS.indexOf(parts.month) + 1);
  return parts && month
    ? `${parts.year}-${String(month).padStart(2, "0")}-${parts.day.padStart(2, "0")}`
    : null;
}
