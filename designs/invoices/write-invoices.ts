// Rewrites invoices.jsonl: npx jiti designs/invoices/write-invoices.ts
import { writeFileSync } from "node:fs";
import { invoicesJsonl } from "./generate.ts";

writeFileSync(new URL("invoices.jsonl", import.meta.url), invoicesJsonl());
