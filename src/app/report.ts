import { basename, dirname, join } from "node:path";
import { InputError } from "../core/errors.ts";
import type { Result } from "../decide/result.ts";
import type { TableSource } from "../formats/table.ts";
import { digest } from "../providers/fingerprint.ts";
import { toCsv } from "../report/csv.ts";
import type { Document } from "../report/document.ts";
import { outline } from "../report/outline.ts";
import type { Design } from "../spec/schema.ts";
import { formatOf, writeDocument, writeFile } from "./files.ts";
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
  const { sweep } = result;
  if (format === "csv") writeFile(out, toCsv(result));
  else if (!sweep)
    await writeDocument(
      out,
      format,
      outline(result, typeof source === "string" ? basename(source) : "Judgments"),
      result,
    );
  else {
    const { openProject } = await import("./stored.ts");
    await writeDocument(
      out,
      format,
      await sweepOutline((await openProject(source as string | Design, options)).file, result),
      result,
    );
  }
  return { ...result, report: out };
}

/** A sweep's report, with the labels that led up to it. */
async function sweepOutline(store: string, result: Result): Promise<Document> {
  const [{ withStore }, { recentSweeps }] = await Promise.all([
    import("./stored.ts"),
    import("../monitoring/history.ts"),
  ]);
  const { name = "", label = "" } = result.sweep ?? {};
  return outline(
    result,
    `${name}, label ${label}`,
    await withStore(store, (db) => db.consistently(() => recentSweeps(db, name, label))),
  );
}

/** Writes a sweep's HTML report beside its store. A failure to do so does not cost the result. */
export async function withReportBeside(store: string, result: Result): Promise<Result> {
  const file = reportBeside(store, result.sweep?.name ?? "", result.sweep?.label ?? "");
  try {
    await writeDocument(file, "html", await sweepOutline(store, result), result);
    return { ...result, report: file };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      ...result,
      warnings: [...result.warnings, { code: "no-report", message: error.message }],
    };
  }
}

function reportBeside(store: string, name: string, label: string): string {
  const stem = `${name}-${label}`;
  const safe = stem.replace(/[^\p{L}\p{N}_.-]/gu, "_").slice(0, 60);
  return join(
    dirname(store),
    "reports",
    `${safe === stem ? stem : `${safe}-${digest(stem).slice(0, 8)}`}.html`,
  );
}
