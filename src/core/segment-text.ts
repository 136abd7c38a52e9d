/** One spelling for each value. A spreadsheet writes TRUE where a request has true. */
export function segmentText(value: string): string {
  const text = value.trim().normalize("NFC");
  return /^(true|false)$/i.test(text) ? text.toLowerCase() : text;
}
