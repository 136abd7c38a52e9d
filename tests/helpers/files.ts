import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A temporary folder holding these files. `path` and `write` take names inside it. */
export function folder(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), "bestworst-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const path = (name) => join(dir, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === "string" || Buffer.isBuffer(content)
        ? content
        : JSON.stringify(content, null, 2),
    );
    return path(name);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { dir, path, write };
}

export const file = (name, content) => folder().write(name, content);

export const csv = (...lines) => file("data.csv", `${lines.flat(2).join("\n")}\n`);
