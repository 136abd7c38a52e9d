import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../core/errors.ts";
import { listOf } from "../core/words.ts";

/** Adds the variables of `.env` in `dir`, then in the working directory. Those already set stay. */
export function loadEnvFiles(dir: string): void {
  for (const path of [resolve(dir, ".env"), resolve(".env")])
    if (existsSync(path)) process.loadEnvFile(path);
}

const SHORTEST_SECRET = 8;
const namedSecrets = new Set<string>();
const literalSecrets = new Set<string>();

/** Has a key that is written out in the design redacted from now on. */
export function noteSecret(value: string): void {
  literalSecrets.add(value.trim());
}

/** The value of a variable that the design names as a key. From then on it is redacted. */
export function readSecret(name: string): string | undefined {
  namedSecrets.add(name);
  return process.env[name]?.trim() || undefined;
}

export function unsetAmong(names: readonly string[]): string[] {
  return [...new Set(names)].filter((name) => !process.env[name]?.trim());
}

export function aboutUnset(names: readonly string[]): string {
  const [verb, them] = names.length === 1 ? ["is", "it"] : ["are", "them"];
  return `${listOf(names, names.length)} ${verb} not set. Set ${them} in the environment, or in .env beside the design.`;
}

export function requireVariables(names: readonly string[]): void {
  const unset = unsetAmong(names);
  if (unset.length > 0) throw new InputError("missing-key", aboutUnset(unset));
}

/** SORT_KEY=customer_id is no secret, and blanking it out of an output would change the score. */
function looksSecret(name: string, value: string): boolean {
  if (/(SECRET|PASSWORD|(API|SECRET)_?KEY)$/i.test(name)) return true;
  return (
    /(KEY|TOKEN)(_ID)?$/i.test(name) &&
    value.length >= 16 &&
    /\d/.test(value) &&
    !value.startsWith("/")
  );
}

/** A function that blanks out the keys now in the environment, in plain text or in JSON. */
export function redactor(): (text: string) => string {
  const secrets = Object.entries(process.env)
    .map(([name, value = ""]) => ({ name, value: value.trim() }))
    .filter(({ name, value }) => namedSecrets.has(name) || looksSecret(name, value))
    .map(({ value }) => value)
    .concat([...literalSecrets])
    .filter((value) => value.length >= SHORTEST_SECRET)
    .filter((value) => !/^[\d.]+$/.test(value)) // Blanking a number would break the JSON around it.
    .flatMap((value) => [JSON.stringify(value).slice(1, -1), value])
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);
}
