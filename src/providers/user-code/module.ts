import { basename, resolve } from "node:path";
import { z } from "zod";
import type { Fields } from "../../core/json.ts";
import { digest, fingerprint, unreadable, type Version } from "../fingerprint.ts";
import type { Surroundings } from "../surroundings.ts";
import type { UserCode } from "./contract.ts";
import { collectImports } from "./imports/javascript.ts";
import { withImports } from "./imports/scan.ts";

/** A path to a module whose default export is the function or, from the library, the function. */
export function moduleSchema<F>(): z.ZodType<string | F, string | F> {
  return z.custom<string | F>(
    (value) => typeof value === "function" || (typeof value === "string" && value !== ""),
    "must be the path of a .ts or .js file.",
  );
}

const FOREIGN = new WeakMap<object, UserCode>();

/** What stands in a design for a function of another process, which has its own name and fingerprint. */
export function foreignFunction(code: UserCode): () => void {
  const standIn = (): void => {};
  FOREIGN.set(standIn, code);
  return standIn;
}

/**
 * A module runs in the design's host process, and its fingerprint covers its local imports. A function
 * cannot be moved there, so it runs in this one, and its fingerprint covers only its own text.
 */
export function userModule(
  source: string | ((input: never) => unknown),
  { dir, env, host }: Surroundings,
): UserCode {
  const close = (): Promise<void> => host.close();
  if (typeof source !== "string")
    return {
      name: "function",
      fingerprint: digest(source.toString()),
      close,
      invoke: async (input, { signal }) => {
        const call: Fields = { ...input, signal };
        return { reply: await source(call as never), state: call.state };
      },
      ...FOREIGN.get(source),
    };
  const path = resolve(dir, source);
  const readVersion = (): Version => {
    const files = new Map<string, string>();
    try {
      collectImports(path, files);
      return withImports(fingerprint([...files.values()]), [...files.keys()], [], { dir, env })
        .version;
    } catch (error) {
      throw unreadable(source, error);
    }
  };
  const version = readVersion();
  const isUnchanged = (): boolean => readVersion().fingerprint === version.fingerprint;
  const module = { path, name: source, isUnchanged };
  return {
    ...version,
    name: basename(source),
    open: () => host.load(module),
    close,
    invoke: (input, context) => host.call(module, input, context),
  };
}
