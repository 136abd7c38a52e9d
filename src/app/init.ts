import { copyFileSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../core/errors.ts";
import { listOf } from "../core/words.ts";
import { fileError } from "../formats/text.ts";

const TEMPLATE = fileURLToPath(new URL("../../templates/starter", import.meta.url));

const SCHEMA = fileURLToPath(new URL("../../schemas/design.schema.json", import.meta.url));

export interface Initialised {
  readonly schemaVersion: 1;
  /** The path to pass to `run`. */
  readonly design: string;
  readonly files: readonly string[];
}

/**
 * Writes a small experiment that runs as it is, with no key or network. It overwrites nothing.
 * @throws InputError
 */
export async function init(dir = "."): Promise<Initialised> {
  const sources = [
    ...readdirSync(TEMPLATE, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(TEMPLATE, entry.name)),
    SCHEMA,
  ];
  const names = sources.map((source) => basename(source));
  const existing = names.filter((name) => existsSync(join(dir, name)));
  if (existing.length > 0) {
    throw new InputError(
      "file-exists",
      `This folder already has ${listOf(existing)}. Name a new folder: bestworst init DIR`,
      { file: dir },
    );
  }
  try {
    mkdirSync(resolve(dir), { recursive: true });
    for (const source of sources) copyFileSync(source, join(dir, basename(source)));
  } catch (error) {
    throw fileError(error, dir);
  }
  return {
    schemaVersion: 1,
    design: join(dir, "design.yaml"),
    files: names.map((name) => join(dir, name)),
  };
}
