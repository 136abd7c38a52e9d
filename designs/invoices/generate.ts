// Simulated invoices, as the text that a PDF export or a scanner would give. The variety comes from
// how invoices differ, and nothing here knows of the extractors.
import seedrandom from "seedrandom";
import { cents, type Invoice, MONTHS } from "./invoice.ts";

export interface Sample {
  id: string;
  source: "export" | "pasted" | "scan";
  input: string;
  expected: Invoice;
}

type Random = () => number;
type Labelled = [label: string, value: string];

const VENDORS = [
  "Alder Office Supply",
  "Brightwater Labs",
  "Cobalt Freight",
  "Dunmore Print",
  "Elmfield Catering",
  "Foxglove Software",
];
const GOODS = [
  "Copy paper",
  "Toner cartridge",
  "Support plan",
  "Pallet delivery",
  "Design work",
  "Cable set",
  "Lunch trays",
  "Total care kit",
];
const MISREAD: Record<string, string> = {
  l: "1",
  I: "l",
  i: "l",
  o: "0",
  O: "0",
  S: "5",
  B: "8",
  e: "c",
  t: "f",
  "0": "O",
  "1": "l",
  "5": "S",
  "3": "8",
};
const DAY_MS = 86_400_000;

const pick = <T>(random: Random, items: readonly T[]): T =>
  items[Math.floor(random() * items.length)];
const between = (random: Random, low: number, high: number): number =>
  low + Math.floor(random() * (high - low + 1));

function dateStyle(random: Random, european: boolean): (date: Date) => string {
  const style = pick(random, ["iso", "named", "numeric"]);
  return (date) => {
    const [year, month, day] = date.toISOString().slice(0, 10).split("-");
    const name = MONTHS[date.getUTCMonth()];
    if (style === "iso") return `${year}-${month}-${day}`;
    if (style === "named")
      return european ? `${Number(day)} ${name} ${year}` : `${name} ${Number(day)}, ${year}`;
    return european ? `${day}.${month}.${year}` : `${month}/${day}/${year}`;
  };
}

function moneyText(amount: number, european: boolean): string {
  const [whole, fraction] = Math.abs(amount).toFixed(2).split(".");
  const grouped = whole.replace(/\B(?=(\d{3})+$)/g, european ? "." : ",");
  return `${amount < 0 ? "-" : ""}${european ? `${grouped},${fraction} EUR` : `$${grouped}.${fraction}`}`;
}

function laidOut(fields: Labelled[], style: string): string[] {
  if (style === "table")
    return [0, 1].map((part) =>
      fields
        .map((field) => field[part].padEnd(18))
        .join("")
        .trimEnd(),
    );
  const lines = fields.map(([label, value]) =>
    style === "aligned" ? `${label.padEnd(20)}${value.padStart(16)}` : `${label}: ${value}`,
  );
  if (style !== "paired") return lines;
  return lines.flatMap((line, i) =>
    i % 2 === 0 ? [`${line.padEnd(34)}${lines[i + 1] ?? ""}`.trimEnd()] : [],
  );
}

/** Pasting collapses runs of spaces. Scanning misreads some letters, and fewer digits. */
function degraded(text: string, source: Sample["source"], random: Random): string {
  if (source === "pasted") return text.replace(/ +/g, " ");
  if (source === "export") return text;
  return text.replace(/./g, (mark) =>
    mark in MISREAD && random() < (/\d/.test(mark) ? 0.02 : 0.1) ? MISREAD[mark] : mark,
  );
}

export function makeInvoice(index: number, source?: Sample["source"]): Sample {
  const random = seedrandom(`invoice ${index}`);
  const european = random() < 0.4;
  const showDate = dateStyle(random, european);
  const money = (amount: number): string => moneyText(amount, european);
  const issued = new Date(Date.UTC(2026, 0, between(random, 1, 330)));
  const due =
    random() < 0.8 ? new Date(issued.getTime() + pick(random, [14, 30, 60]) * DAY_MS) : null;
  const number = `${pick(random, ["INV-", "A", "2026/", "F-"])}${between(random, 1000, 99999)}`;
  const items = Array.from({ length: between(random, 1, 5) }, () => {
    const quantity = between(random, 1, 12);
    return {
      name: pick(random, GOODS),
      quantity,
      amount: cents((quantity * between(random, 300, 40000)) / 100),
    };
  });
  const subtotal = cents(items.reduce((sum, item) => sum + item.amount, 0));
  const extra = pick<[string, number] | null>(random, [
    null,
    null,
    null,
    null,
    ["Shipping", between(random, 5, 60)],
    ["Discount", -cents(subtotal / 10)],
  ]);
  const tax = cents((subtotal * pick(random, european ? [19, 20, 21] : [6, 7.25, 8.875])) / 100);
  const total = cents(subtotal + tax + (extra?.[1] ?? 0));

  const head: Labelled[] = [
    [pick(random, ["Invoice No", "Invoice Number", "Invoice #", "Reference"]), number],
    [pick(random, ["Date", "Invoice Date", "Issued"]), showDate(issued)],
  ];
  if (due) head.push([pick(random, ["Due Date", "Payment Due", "Pay By"]), showDate(due)]);
  if (random() < 0.4)
    head.push([pick(random, ["Order No", "Account No"]), String(between(random, 10000, 99999))]);
  const foot: Labelled[] = [
    [pick(random, ["Subtotal", "Sub Total", "Net Amount"]), money(subtotal)],
  ];
  if (extra) foot.push([extra[0], money(extra[1])]);
  foot.push([european ? "VAT" : pick(random, ["Tax", "Sales Tax"]), money(tax)]);
  foot.push([pick(random, ["Total", "Total Due", "Amount Due", "Balance"]), money(total)]);

  const text = [
    pick(random, VENDORS),
    "",
    ...laidOut(head, pick(random, ["listed", "listed", "paired", "table"])),
    "",
    ...items.map(
      ({ name, quantity, amount }) =>
        `${name.padEnd(22)}${String(quantity).padStart(3)}${money(amount).padStart(17)}`,
    ),
    "",
    ...laidOut(foot, pick(random, ["listed", "aligned", "aligned", "table"])),
  ].join("\n");
  const from = source ?? pick(random, ["export", "export", "pasted", "scan", "scan"] as const);
  const iso = (date: Date): string => date.toISOString().slice(0, 10);
  return {
    id: `inv-${String(index).padStart(3, "0")}`,
    source: from,
    input: degraded(text, from, random),
    expected: { number, date: iso(issued), due: due && iso(due), subtotal, tax, total },
  };
}

/** The text of invoices.jsonl. */
export function invoicesJsonl(): string {
  return Array.from(
    { length: 200 },
    (_, index) => `${JSON.stringify(makeInvoice(index + 1))}\n`,
  ).join("");
}
