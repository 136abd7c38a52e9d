import { quote, suggest } from "./words.ts";

/** Where in a user's file a fault lies. */
export interface Place {
  readonly file?: string;
  readonly line?: number;
}

/** A fault in what the user supplied. The message gives the place, the cause and the remedy. */
export class InputError extends Error {
  override readonly name = "InputError";
  readonly file: string | undefined;
  readonly line: number | undefined;

  constructor(
    /** A stable name for the kind of fault, for programs to test. */
    readonly code: string,
    message: string,
    place: Place = {},
  ) {
    super(`${describePlace(place)}${message}`);
    this.file = place.file;
    this.line = place.line;
  }
}

export function badOption(message: string, place?: Place): InputError {
  return new InputError("bad-option", message, place);
}

function describePlace({ file, line }: Place): string {
  if (file === undefined) return "";
  return line === undefined ? `${file}: ` : `${file}, line ${line}: `;
}

/** Something that a reader of the result should know. It travels with the result. */
export interface Warning {
  readonly code: string;
  readonly message: string;
  /** The end of the message, where it is a remedy that other warnings may share. */
  readonly remedy?: string;
  /** Whether it is why there is no proven answer, or is known not to change the answer. Without this, it may. */
  readonly effect?: "withholds" | "none";
}

export function withRemedy(code: string, fact: string, remedy: string): Warning {
  return { code, message: `${fact} ${remedy}`, remedy };
}

/** The code of a note that says how a file was read. Nothing is wrong. */
export const READ_AS = "read-as";

export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message || error.name;
  return typeof error === "object" ? JSON.stringify(error) : String(error);
}

/** The index of the config with this id. `flag` is the option that named it, if one did. */
export function requireConfig(
  id: string,
  ids: readonly string[],
  flag?: string,
  place?: Place,
): number {
  if (ids.includes(id)) return ids.indexOf(id);
  const subject = flag ? `${flag} names ${quote(id)}, which` : quote(id);
  throw new InputError(
    "unknown-config",
    `${subject} is no config here. ${suggest(id, ids)}`,
    place,
  );
}
