import { resolve } from "node:path";
import { z } from "zod";
import { InputError, messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import { digest, fingerprint, unreadable } from "../fingerprint.ts";
import { collectImports } from "./imports.ts";

/** A path to a module whose default export is the function or, from the library, the function. */
export function moduleSchema<F>(): z.ZodType<string | F, string | F> {
  return z.custom<string | F>(
    (value) => typeof value === "function" || (typeof value === "string" && value !== ""),
    "must be the path of a .ts or .js file.",
  );
}

export interface UserModule<F> {
  /** Covers the module and its local imports. For a function, only its own text. */
  readonly fingerprint: string;
  readonly load: () => Promise<F>;
}

export function userModule<F extends (input: never) => unknown>(
  source: string | F,
  dir: string,
): UserModule<F> {
  if (typeof source !== "string")
    return { fingerprint: digest(source.toString()), load: async () => source };
  const path = resolve(dir, source);
  const files = new Map<string, string>();
  try {
    collectImports(path, files);
  } catch (error) {
    throw unreadable(source, error);
  }
  let loading: Promise<F> | undefined;
  return {
    fingerprint: fingerprint([...files.values()]),
    load: () => {
      loading ??= load<F>(path, source, files);
      return loading;
    },
  };
}

/** Node never reloads plain JavaScript, so an edit would be stored under the new fingerprint unrun. */
const loadedByNode = new Map<string, string>();

async function load<F>(path: string, file: string, files: ReadonlyMap<string, string>): Promise<F> {
  for (const [imported, content] of files) {
    if (!/\.[cm]?js$/.test(imported)) continue;
    if ((loadedByNode.get(imported) ?? content) !== content) {
      throw new InputError(
        "stale-module",
        "It changed after this process loaded it. Start a new process.",
        { file },
      );
    }
    loadedByNode.set(imported, content);
  }
  const { createJiti } = await import("jiti");
  let exported: unknown;
  try {
    exported = await createJiti(import.meta.url, { moduleCache: false }).import(path, {
      default: true,
    });
  } catch (error) {
    throw new InputError(
      "bad-module",
      `Loading it failed: ${messageOf(error)}\nFix the module, then run again.`,
      { file },
    );
  }
  if (typeof exported === "function") return exported as F;
  const message =
    "Its default export must be a function. Write: export default async (input) => ...";
  throw new InputError("bad-module", message, { file });
}

/** Charges the `cost` of a reply from a user's code, if it has a sound one. */
export function chargeReported(reply: unknown, charge: (dollars: number) => void): void {
  const given = isObject(reply) ? reply.cost : undefined;
  // Decimal types, such as Python's, are written to JSON as text.
  const cost = typeof given === "string" && given.trim() !== "" ? Number(given) : given;
  if (typeof cost === "number" && cost >= 0 && Number.isFinite(cost)) charge(cost);
}
