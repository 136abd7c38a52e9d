import { basename, dirname, join } from "node:path";
import { InputError } from "../core/errors.ts";
import type { Result } from "../decide/result.ts";
import type { TableSource } from "../formats/table.ts";
import { historyBlocks } from "../monitoring/history-report.ts";
import { digest } from "../providers/fingerprint.ts";
import { toCsv } from "../report/csv.ts";
import type { Document } from "../report/document.ts";
import { outline } from "../report/outline.ts";
import { labelsInWords } from "../report/words/notes.ts";
import type { Design } from "../spec/schema.ts";
import type { Store } from "../store/store.ts";
import { formatOf, writeDocument, writeFile } from "./files.ts";
import { fit } from "./fit.ts";
import type { ReportOptions } from "./options.ts";
import { inputsOf } from "./source.ts";

const FORMATS = ["html", "md", "csv", "json"] as const;

/**
 * Analyses judgments as `fit` does, and writes the full report.
 * @throws InputError
 */
export async function report(
  source: TableSource | Design,
  { out, ...options }: ReportOptions,
): Promise<Result> {
  const format = formatOf(out, FORMATS, [
    ...(await inputsOf(source, options)),
    options.against,
    options.people,
  ]);
  const result = await fit(source, options);
  if (format === "csv") writeFile(out, toCsv(result));
  else {
    const document = result.sweep
      ? await (await import("./project.ts")).withProject(
          source as string | Design,
          options,
          ({ store }) => sweepOutline(store, result),
        )
      : outline(result, typeof source === "string" ? basename(source) : "Judgments");
    await writeDocument(out, document, result);
  }
  return { ...result, report: out };
}

/** A sweep's report, with the labels that led up to it. */
export async function sweepOutline(store: Store, result: Result): Promise<Document> {
  const { recentSweeps } = await import("../monitoring/history.ts");
  const { label = "", pooled } = result.sweep ?? {};
  const recent = store.consistently(() => recentSweeps(store, label));
  const isNamed = pooled !== undefined || label !== "default";
  const which = isNamed ? `, ${labelsInWords(pooled?.labels ?? [label])}` : "";
  return outline(result, store.name + which, {
    history: historyBlocks(recent),
    isRunning: result.sweep?.stopped === "unfinished" && store.isRunning(label),
  });
}

/** Writes a sweep's HTML report beside its store. A failure to do so does not cost the result. */
export async function withReportBeside(store: Store, result: Result): Promise<Result> {
  const file = reportBeside(store, result.sweep?.label ?? "");
  try {
    await writeDocument(file, await sweepOutline(store, result), result);
    return { ...result, report: file };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      ...result,
      warnings: [...result.warnings, { code: "no-report", message: error.message }],
    };
  }
}

function reportBeside({ file, name }: Store, label: string): string {
  const stem = `${name}-${label}`;
  const safe = stem.replace(/[^\p{L}\p{N}_.-]/gu, "_").slice(0, 60);
  return join(
    dirname(file),
    "reports",
    `${safe === stem ? stem : `${safe}-${digest(stem).slice(0, 8)}`}.html`,
  );
}
