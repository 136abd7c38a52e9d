import { InputError, messageOf } from "../../core/errors.ts";
import { parsePythonJson, type Records } from "./json-rows.ts";

const [QUOTE, BACKSLASH, NEWLINE, OPEN, CLOSE] = [...'"\\\n{}'].map((sign) => sign.charCodeAt(0));

/** JSON in which a whole number that is too long for a double, such as a 128-bit id, becomes its digits as text. */
export function parseExactJson(text: string): unknown {
  if (!/[:,[]\s*-?\d{16,}\s*[,}\]]/.test(text)) return parsePythonJson(text);
  return parsePythonJson(
    text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
      /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
    ),
  );
}

/**
 * The outermost objects of a text, however they are laid out: one on each line, in a list, or printed one
 * after another. Long whole numbers are kept exactly.
 * @param onUnfinished Takes the line of a last object that is still being written.
 */
export async function* jsonObjects(
  file: string,
  text: AsyncIterable<string>,
  onUnfinished: (line: number) => void,
): AsyncGenerator<Records> {
  const scanner = new Scanner(file);
  for await (const piece of text) yield scanner.read(piece);
  scanner.finish(onUnfinished);
}

/** Finds where each object ends by counting braces, and leaves the parsing to JSON.parse. */
class Scanner {
  private line = 1;
  private depth = 0;
  private isInString = false;
  private isEscaped = false;
  private isInList = false;
  private hasFound = false;
  /** The text so far of the object that is open, and the line that it starts on. */
  private open = "";
  private start = 1;

  constructor(private readonly file: string) {}

  read(piece: string): Records {
    const records: Records = [];
    let from = 0;
    for (let at = 0; at < piece.length; at++) {
      const code = piece.charCodeAt(at);
      if (code === NEWLINE) {
        if (this.isInString) throw this.fault("a double quote is never closed", this.line);
        this.line++;
      } else if (this.isInString) {
        this.isInString = this.isEscaped || code !== QUOTE;
        this.isEscaped = !this.isEscaped && code === BACKSLASH;
      } else if (code === OPEN) {
        if (this.depth++ === 0) [from, this.start] = [at, this.line];
      } else if (this.depth === 0) this.between(piece[at]);
      else if (code === QUOTE) this.isInString = true;
      else if (code === CLOSE && --this.depth === 0)
        records.push([this.close(piece.slice(from, at + 1)), this.start]);
    }
    if (this.depth > 0) this.open += piece.slice(from);
    return records;
  }

  finish(onUnfinished: (line: number) => void): void {
    if (this.isInList) throw this.fault("the list is never closed", this.line);
    if (this.depth === 0) return;
    // A line that was cut short in the middle of the file has swallowed those after it.
    if (!this.hasFound || /\n\s*$|\n\{/.test(this.open)) throw this.fault("a { is never closed");
    onUnfinished(this.start);
  }

  private between(sign: string): void {
    if (sign === (this.isInList ? "]" : "[")) this.isInList = !this.isInList;
    else if (!/[\s,]/.test(sign))
      throw this.fault('each record must be an object, such as {"id": "a", ...}', this.line);
  }

  private close(end: string): unknown {
    const text = this.open + end;
    [this.open, this.hasFound] = ["", true];
    try {
      return parseExactJson(text);
    } catch (error) {
      throw this.fault(messageOf(error));
    }
  }

  private fault(cause: string, line = this.start): InputError {
    const message = `Not valid JSON (${cause}). Check that the file is complete, and holds nothing else.`;
    return new InputError("bad-json", message, { file: this.file, line });
  }
}
