import { statSync } from "node:fs";
import { InputError, READ_AS, type Warning } from "../../core/errors.ts";
import type { Fields } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { formatCount, listOf, plural, quote } from "../../core/words.ts";
import { columnKey, type Row } from "../rows.ts";
import { filesOf } from "../sources.ts";
import { jsonObjects } from "../syntax/json-objects.ts";
import {
  BadRow,
  forEachRow,
  nameOf,
  openTable,
  sampled,
  type Table,
  type TableSource,
  unknownShape,
} from "../table.ts";
import { STDIN, tooLarge } from "../text.ts";
import { type Skipped, SpanCollector, spansIn } from "./from-spans.ts";
import { plainRowReader } from "./plain-rows.ts";
import type { Trace } from "./trace.ts";

const HOW_TO_RECORD =
  "To record the text with OpenTelemetry's GenAI instrumentation, set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and " +
  "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only, and lift any limit on the length of attributes. " +
  "With OpenInference or LangSmith, unset the variables that end in HIDE_INPUTS and HIDE_OUTPUTS. " +
  "With the AI SDK, leave recordInputs and recordOutputs on. From Langfuse, export the input and output fields too.";

/**
 * Visits each request in a file of traces, or in a folder of such files. A `BadRow` from `visit` is given its line.
 * @throws InputError
 */
export async function forEachTrace(
  source: TableSource,
  encoding: string | undefined,
  visit: (trace: Trace) => void,
): Promise<Warning[]> {
  const reader = new TraceReader(encoding, visit);
  for (const file of await filesOf([source])) await reader.read(file);
  return reader.finish(nameOf(source));
}

function isHeader(cells: readonly string[]): boolean {
  return cells.some((cell) => /^(inputs?|messages)$/.test(columnKey(cell)));
}

function recordOf({ columns }: Table, row: Row): Fields {
  return Object.fromEntries(
    columns.flatMap((name, at) => (row[at] === undefined ? [] : [[name, row[at]]])),
  );
}

/** Plain rows are visited as they come. Spans are held to the end, since a trace's last one may be anywhere. */
class TraceReader {
  private readonly spans = new SpanCollector();
  private readonly warnings: Warning[] = [];
  private readonly unknown = new Set<string>();
  private visited = 0;
  /** The characters of JSON that have been read and may be held. */
  private held = 0;
  /** What the file that is being read holds, once its first record has shown that. */
  private holds: "rows" | "spans" | undefined;

  constructor(
    private readonly encoding: string | undefined,
    private readonly visit: (trace: Trace) => void,
  ) {}

  async read(source: TableSource): Promise<void> {
    const file = nameOf(source);
    const onUnfinished = (line: number): void => {
      const message = `Line ${line} of ${file} is half written, and is left for next time.`;
      this.warnings.push({ code: "unfinished-line", message });
    };
    const heldBefore = this.held;
    this.holds = undefined;
    const table = await openTable(source, {
      encoding: this.encoding,
      isHeader,
      sampleRows: 1,
      readLog: (text) => jsonObjects(file, this.withinLimit(String(source), text), onUnfinished),
    });
    this.holds = spansIn(recordOf(table, table.sample[0] ?? [])) ? "spans" : "rows";
    if (this.holds === "spans")
      return forEachRow(table, (row) => this.collect(recordOf(table, row)));
    this.held = heldBefore;
    return this.readPlain(await sampled(table));
  }

  /** A file that is too large is refused once its start shows that it is no list of plain rows. */
  private async *withinLimit(path: string, text: AsyncIterable<string>): AsyncGenerator<string> {
    const isOver = path !== STDIN && statSync(path).size > LIMITS.exportBytes;
    for await (const piece of text) {
      if (this.holds !== "rows") this.held += piece.length;
      const isExport = this.holds ? this.holds === "spans" : this.held > LIMITS.recordChars;
      if (isExport && (isOver || this.held > LIMITS.exportBytes))
        throw tooLarge(nameOf(path), LIMITS.exportBytes);
      yield piece;
    }
  }

  private async readPlain(table: Table): Promise<void> {
    if (!table.columns.some((name) => /^(input|messages)$/.test(columnKey(name)))) {
      await table.batches.return(undefined);
      throw unknownShape(
        table.file,
        `Traces need "input" or "messages", and these have ${listOf(table.columns.map(quote), 12)}. Rename one, or pass an export from OpenTelemetry, Langfuse or LangSmith as it is.`,
      );
    }
    const read = plainRowReader(table);
    await forEachRow(table, (row) => {
      this.requireRoom(1);
      this.take(read(row));
    });
  }

  private collect(record: Fields): void {
    const spans = spansIn(record);
    if (!spans)
      throw new BadRow(
        "The file starts with a tracing tool's records, and this is not one. Move it to a file of its own.",
      );
    for (const span of spans) this.spans.add(span);
    this.requireRoom(0);
  }

  private requireRoom(more: number): void {
    if (this.visited + this.spans.size + more > LIMITS.traces)
      throw new BadRow(
        `This is over the limit of ${formatCount(LIMITS.traces)} traces. Use a part of the file.`,
      );
  }

  private take(trace: Trace): void {
    this.visited++;
    for (const kind of trace.unknown) this.unknown.add(kind);
    this.visit(trace);
  }

  finish(file: string): Warning[] {
    const skipped: Record<Skipped, number> = { "no-text": 0, "no-model": 0, unfinished: 0 };
    for (const trace of this.spans.finish())
      if (typeof trace === "string") skipped[trace]++;
      else this.take(trace);
    if (this.visited === 0 && skipped.unfinished === 0) throw noRequests(file, skipped);
    const message = `The messages hold ${listOf([...this.unknown].map(quote))}, which is in no known format, and is no part of any output.`;
    return [
      ...this.warnings,
      ...aboutSkipped(skipped),
      ...(this.unknown.size > 0 ? [{ code: "unknown-parts", message }] : []),
    ];
  }
}

function noRequests(file: string, { "no-text": count }: Record<Skipped, number>): InputError {
  if (count === 0)
    return unknownShape(
      file,
      "No span here records a request to a model. Check that your model's client is instrumented, and that the export includes inputs and outputs.",
    );
  const message = `Found ${plural(count, "trace")}, but none has the text of both a request and its answer. ${HOW_TO_RECORD}`;
  return new InputError("no-text", message, { file });
}

function* aboutSkipped(skipped: Record<Skipped, number>): Generator<Warning> {
  const leftOut = (why: Skipped): string => `Left out ${plural(skipped[why], "trace")}`;
  if (skipped["no-text"] > 0)
    yield {
      code: "no-text",
      message: `${leftOut("no-text")} without the text of a request or of its answer, so the result may not hold for all your traffic. ${HOW_TO_RECORD}`,
    };
  if (skipped.unfinished > 0)
    yield {
      code: "unfinished-traces",
      message: `${leftOut("unfinished")} that had not ended when the export was made. A later export will have the rest.`,
    };
  if (skipped["no-model"] > 0)
    yield {
      code: READ_AS,
      message: `${leftOut("no-model")} in which no model was asked for an answer.`,
    };
}
