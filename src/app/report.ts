import { basename, dirname, join } from "node:path";
import { InputError } from "../core/errors.ts";
import type { Result } from "../decide/result.ts";
import type { TableSource } from "../formats/table.ts";
import { digest } from "../providers/fingerprint.ts";
import { toCsv } from "../report/csv.ts";
import { toMarkdown } from "../report/markdown.ts";
import { outline } from "../report/outline.ts";
import type { Design } from "../sweep/design-schema.ts";
import { formatOf, writeFile } from "./files.ts";
import { type FitOptions, fit } from "./fit.ts";
import { inputsOf } from "./source.ts";

const FORMATS = ["html", "md", "csv", "json"] as const;

export interface ReportOptions extends FitOptions {
  /** The file to write. Its ending chooses the format: .html, .md, .csv or .json. */
  readonly out: string;
}

/**
 * Analyses judgments as `fit` does, and writes the full report.
 * @throws InputError
 */
export async function report(
  source: TableSource | Design,
  { out, ...options }: ReportOptions,
): Promise<Result> {
  const format = formatOf(out, FORMATS, [
    ...(await inputsOf(source)),
    options.against,
    ...(options.more ?? []),
  ]);
  const result = await fit(source, options);
  await writeReport(
    result,
    out,
    format,
    typeof source === "string" ? basename(source) : "Judgments",
  );
  return { ...result, report: out };
}

export function titleOf({ sweep }: Result, otherwise = ""): string {
  return sweep ? `${sweep.name}, label ${sweep.label}` : otherwise;
}

export async function writeReport(
  result: Result,
  file: string,
  format: (typeof FORMATS)[number],
  name?: string,
): Promise<void> {
  const document = outline(result, titleOf(result, name));
  const renderers = {
    html: async () => (await import("../report/html.ts")).toHtml(document),
    md: () => toMarkdown(document),
    csv: () => toCsv(result),
    json: () => `${JSON.stringify(result, null, 2)}\n`,
  };
  writeFile(file, await renderers[format]());
}

/** Writes a sweep's HTML report beside its store. A failure to do so does not cost the result. */
export async function withReportBeside(store: string, result: Result): Promise<Result> {
  const file = reportBeside(store, result.sweep?.name ?? "", result.sweep?.label ?? "");
  try {
    await writeReport(result, file, "html");
    return { ...result, report: file };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      ...result,
      warnings: [...result.warnings, { code: "no-report", message: error.message }],
    };
  }
}

export function reportBeside(store: string, name: string, label: string): string {
  const stem = `${name}-${label}`;
  const safe = stem.replace(/[^\p{L}\p{N}_.-]/gu, "_").slice(0, 60);
  return join(
    dirname(store),
    "reports",
    `${safe === stem ? stem : `${safe}-${digest(stem).slice(0, 8)}`}.html`,
  );
}
