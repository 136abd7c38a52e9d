// Judges as an accounts clerk would: a wrong value is worse than a blank, and the total matters most.
import type { Field, Invoice } from "./invoice.ts";

const WEIGHTS: Record<Field, number> = {
  total: 3,
  number: 2,
  date: 1,
  due: 1,
  subtotal: 1,
  tax: 1,
};

function harm(output: Invoice, expected: Invoice): number {
  const fields = Object.keys(WEIGHTS) as Field[];
  const wrong = fields.filter((field) => output[field] !== expected[field]);
  return wrong.reduce((sum, field) => sum + WEIGHTS[field] * (output[field] === null ? 1 : 2), 0);
}

interface Call {
  example: { expected: Invoice };
  candidates: { label: string; output: Invoice }[];
}

export default async ({
  example,
  candidates,
}: Call): Promise<{ best: string; worst: string } | { tie: true }> => {
  const harms = candidates.map(({ output }) => harm(output, example.expected));
  const [least, most] = [Math.min(...harms), Math.max(...harms)];
  if (least === most) return { tie: true };
  return {
    best: candidates[harms.indexOf(least)].label,
    worst: candidates[harms.indexOf(most)].label,
  };
};
