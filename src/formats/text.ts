import { createReadStream, statSync } from "node:fs";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { badOption, InputError, messageOf } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { quote } from "../core/words.ts";

/** The path that stands for standard input. */
export const STDIN = "-";

export function displayName(path: string): string {
  return path === STDIN ? "standard input" : path;
}

const FILE_FAULTS: Readonly<Record<string, string>> = {
  ENOENT: "No such file or folder. Check the path.",
  ENOTDIR: "No such file or folder. Check the path.",
  EISDIR: "This is a folder. Name a file in it.",
  EACCES: "Permission denied. Check the permissions of the file and its folder.",
  EPERM: "Permission denied. Check the permissions of the file and its folder.",
  EROFS: "The file system is read-only. Choose another path.",
  EEXIST: "A file is in the way. Choose another path.",
};

/** A failure of the file system, as an error that the user can act on. */
export function fileError(error: unknown, file: string): InputError {
  if (error instanceof InputError) return error;
  const code = (error as NodeJS.ErrnoException).code ?? "";
  return new InputError("file-unavailable", FILE_FAULTS[code] ?? `${messageOf(error)}.`, { file });
}

/** A file's text in pieces: what its byte-order mark says, else `encoding`, else UTF-8. */
export async function* readText(
  path: string,
  encoding = "utf-8",
  maxBytes: number = LIMITS.fileBytes,
  mayEndMidCharacter = false,
): AsyncGenerator<string> {
  const file = displayName(path);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (bytes?: Uint8Array): string => {
    try {
      decoder ??= new TextDecoder((bytes && getBOMEncoding(bytes)) ?? encoding, { fatal: true });
      const text = decoder.decode(bytes, { stream: bytes !== undefined });
      if (!text.includes("\0")) return text;
    } catch (error) {
      if (error instanceof RangeError) {
        const message = `Unknown encoding ${quote(encoding)}. Use a name such as windows-1252.`;
        throw badOption(message);
      }
    }
    throw new InputError(
      "bad-encoding",
      `This is not ${encoding.toUpperCase()} text. Save it as UTF-8 (from a spreadsheet, as ` +
        '"CSV UTF-8"), or name its encoding, such as --encoding windows-1252.',
      { file },
    );
  };
  try {
    if (path !== STDIN && statSync(path).size > maxBytes) {
      const limit = `${maxBytes / 1024 ** 2} MiB`;
      throw new InputError(
        "too-large",
        `This file is over the limit of ${limit}. Use a part of it.`,
        { file },
      );
    }
    for await (const bytes of path === STDIN ? process.stdin : createReadStream(path))
      yield decode(bytes);
    if (!mayEndMidCharacter) yield decode();
  } catch (error) {
    throw fileError(error, file);
  }
}

export async function readWholeText(
  path: string,
  encoding?: string,
  maxBytes?: number,
): Promise<string> {
  let text = "";
  for await (const piece of readText(path, encoding, maxBytes)) text += piece;
  return text;
}
