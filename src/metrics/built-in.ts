import { InputError, messageOf } from "../core/errors.ts";
import { asText, isObject, tryParseJson } from "../core/json.ts";
import { listOf } from "../core/words.ts";
import { fingerprint } from "../providers/fingerprint.ts";
import {
  asJson,
  asSet,
  containsAll,
  exactMatch,
  fieldAccuracy,
  overlap,
  soughtIn,
  toolsUsedRightly,
} from "./matching.ts";
import type { Metric, MetricTask } from "./metric.ts";
import type { MetricSettings, SettingsOf } from "./settings.ts";

type BuiltIn = Exclude<MetricSettings, { type: "module" | "command" | "rubric" | "weighted" }>;
type Measure = (task: MetricTask) => number | boolean;

/** The metrics that need no call. */
export async function builtInMetric(settings: BuiltIn): Promise<Metric> {
  const measure = await measureOf(settings);
  const { type } = settings;
  const ownTarget =
    (type === "contains" && settings.value !== undefined) ||
    (type === "tool-calls" && (settings.expected ?? settings.forbidden) !== undefined);
  return {
    fingerprint: fingerprint(settings),
    perRun: type === "tool-calls" || type === "recorded",
    needsExpected: !ownTarget && /^(exact|contains|json-fields|tool-calls|set-.*)$/.test(type),
    compute: (task) => Number(measure(task)),
  };
}

async function measureOf(settings: BuiltIn): Promise<Measure> {
  switch (settings.type) {
    case "exact":
      return ({ output, example }) => exactMatch(output, example.expected, settings.ignoreCase);
    case "contains":
      return ({ output, example }) =>
        containsAll(output, settings.value ?? soughtIn(example.expected), settings.ignoreCase);
    case "regex": {
      // Unicode mode refuses escapes that people write, such as \-, so it is on only where needed.
      const flags =
        (/\\[pPu]\{/.test(settings.pattern) ? "u" : "") + (settings.ignoreCase ? "i" : "");
      const pattern = compiled("pattern", () => new RegExp(settings.pattern, flags));
      return ({ output }) => pattern.test(asText(output));
    }
    case "length":
      return ({ output }) => [...asText(output)].length;
    case "valid-json":
      return ({ output }) => typeof output !== "string" || tryParseJson(output) !== undefined;
    case "json-schema":
      return schemaCheck(settings);
    case "json-fields":
      return ({ output, example }) => fieldAccuracy(output, example.expected, settings);
    case "tool-calls":
      return ({ trace, example }) => {
        const own = asJson(example.expected);
        const listed = (key: string): unknown[] => (isObject(own) ? [own[key] ?? []].flat() : []);
        const expected = [...(settings.expected ?? []), ...listed("tools")];
        const forbidden = [...(settings.forbidden ?? []), ...listed("forbiddenTools")];
        if (!isObject(own) && expected.length + forbidden.length === 0) {
          throw new Error('The expected answer must be an object, such as {"tools": ["search"]}.');
        }
        return toolsUsedRightly(trace, expected, forbidden);
      };
    case "recorded":
      return ({ recorded }) => {
        if (recorded === null) throw new Error("The run has no recorded score.");
        return recorded;
      };
    default: {
      const { type, field, ignoreCase } = settings;
      return ({ output, example: { expected } }) => {
        const truth = asJson(expected);
        if (isObject(truth) && (field === undefined || !Object.hasOwn(truth, field)))
          throw new Error(
            `The expected answer is an object. Set field to one of its keys: ${listOf(Object.keys(truth), 12, "or")}.`,
          );
        return overlap(type, asSet(output, field, ignoreCase), asSet(expected, field, ignoreCase));
      };
    }
  }
}

async function schemaCheck({ schema }: SettingsOf<"json-schema">): Promise<Measure> {
  const parsed = compiled("schema", () =>
    typeof schema === "string" ? JSON.parse(schema) : schema,
  );
  const isDraft7 = /draft-0\d/.test(String(parsed?.$schema));
  const Validator = isDraft7
    ? (await import("ajv")).Ajv
    : (await import("ajv/dist/2020.js")).Ajv2020;
  const validate = compiled("schema", () =>
    new Validator({ strict: false, validateFormats: false }).compile(parsed),
  );
  return ({ output }) => {
    const value = asJson(output);
    return value !== undefined && validate(value) === true;
  };
}

function compiled<T>(what: string, compile: () => T): T {
  try {
    return compile();
  } catch (error) {
    throw new InputError(
      "bad-metric",
      `The ${what} is not valid: ${messageOf(error)}. Correct it.`,
    );
  }
}
