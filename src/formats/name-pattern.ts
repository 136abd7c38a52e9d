import type { Dataset } from "../core/dataset.ts";
import { badOption } from "../core/errors.ts";
import { canonicalJson } from "../core/json.ts";
import { quote } from "../core/words.ts";

/** Takes the factors from the configs' names, by a pattern such as "{model}-{prompt}". */
export function withPattern(data: Dataset, pattern: string): Dataset {
  const parts = pattern.split(/\{([^{}]+)\}/);
  const factors = parts.filter((_, index) => index % 2 === 1);
  if (factors.length === 0 || factors.length > 8 || new Set(factors).size < factors.length)
    throw badOption(
      '--pattern must name from 1 to 8 factors, each once, as in "{model}-{prompt}".',
    );
  // The first factor takes what the others leave, since models' names hold every separator.
  const source = parts.map((part, index) =>
    index % 2 === 1 ? "(.+)" : part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"),
  );
  const matcher = new RegExp(`^${source.join("")}$`, "s");
  const configs = data.configs.map(({ id }) => {
    const found = matcher.exec(id);
    if (!found)
      throw badOption(
        `${quote(id)} does not match ${quote(pattern)}. Correct the pattern, or --drop that config.`,
      );
    return {
      id,
      levels: Object.fromEntries(factors.map((name, index) => [name, found[index + 1]])),
    };
  });
  return { ...data, factors, configs };
}

/** Keeps these of the factors, if it has them all, and otherwise splits the names at "/". */
export function withFactors(data: Dataset, factors: readonly string[]): Dataset {
  if (!factors.every((name) => data.factors.includes(name)))
    return withPattern(data, factors.map((name) => `{${name}}`).join("/"));
  const configs = data.configs.map(({ id, levels }) => ({
    id,
    levels: Object.fromEntries(factors.map((name) => [name, levels[name]])),
  }));
  if (new Set(configs.map(({ levels }) => canonicalJson(levels))).size === configs.length)
    return { ...data, factors, configs };
  throw badOption(
    `These factors do not tell the configs apart. The file has ${data.factors.join(",")}.`,
  );
}
