// Where git does not track a design, the files in its folder stand for the working tree.

import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { asFields, tryParseJson } from "../core/json.ts";
import { digest, fingerprint } from "../providers/fingerprint.ts";

const SKIPPED = /^(\..*|node_modules|site-packages|__pycache__|.*\.log)$/;
/** The nearest files are read first. A larger one is known by its size and its time. */
const MOST = { entries: 20_000, bytes: 1_000_000 };

type Files = Map<string, { size: number; version: string }>;

function filesIn(dir: string, store: string): Files {
  const files: Files = new Map();
  const queue = [dir];
  for (const path of queue) {
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        for (const name of readdirSync(path).sort())
          if (queue.length < MOST.entries && !SKIPPED.test(name)) queue.push(join(path, name));
      } else if (stats.isFile() && !path.startsWith(store)) {
        const { size, mtimeMs } = stats;
        const version = size > MOST.bytes ? String(mtimeMs) : digest(readFileSync(path));
        files.set(path.slice(dir.length), { size, version });
      }
    } catch {
      // What we cannot read, the agent cannot read either.
    }
  }
  return files;
}

/**
 * Gives `use` a fingerprint of the folder. What a check itself adds, such as its reports and its agent's
 * traces, does not change that for the next one: a note beside the store says which state it grew from.
 * @param written The reports that the check writes.
 */
export async function withFolderState<T>(
  dir: string,
  storeFile: string,
  written: readonly string[],
  use: (state: string) => Promise<T>,
): Promise<T> {
  const store = resolve(storeFile);
  const note = `${store}-folder`;
  const before = filesIn(dir, store);
  const seen = fingerprint([...before]);
  const origins = asFields(existsSync(note) && tryParseJson(readFileSync(note, "utf8")));
  const state = String(origins[seen] ?? seen);
  const result = await use(state);

  const after = filesIn(dir, store);
  const hasOnlyGrown = [...before].every(
    ([path, { size, version }]) =>
      after.get(path)?.version === version ||
      (after.get(path)?.size ?? 0) > size ||
      written.some((file) => resolve(file) === dir + path),
  );
  if (hasOnlyGrown) writeFileSync(note, JSON.stringify({ [fingerprint([...after])]: state }));
  return result;
}
