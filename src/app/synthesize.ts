import { existsSync } from "node:fs";
import { z } from "zod";
import { ask, type HelperRequest, listedIn } from "../calls/helper.ts";
import { range } from "../core/column.ts";
import { InputError } from "../core/errors.ts";
import type { Example } from "../core/example.ts";
import { isHeldOut } from "../core/example.ts";
import { defined, type Fields, omit, tryParseJson } from "../core/json.ts";
import { plural } from "../core/words.ts";
import type { Spend } from "../decide/result.ts";
import { BATCH, MODEL_WRITTEN, newCasesBrief, variantsBrief } from "../examples/prompts.ts";
import { openExamplesFile } from "../formats/append-examples.ts";
import { readExamples } from "../formats/examples.ts";
import { fingerprint } from "../providers/fingerprint.ts";
import { createHelper, listSchema } from "../providers/helper.ts";
import { loadEnvFiles, redactor } from "../providers/secrets.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { Ledger } from "../store/ledger.ts";
import { whileLocked } from "../store/lock.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import type { Controls } from "../sweep/execute.ts";
import {
  addTo,
  type ExamplesAdded,
  type ImportOptions,
  importOptions,
  targetOf,
} from "./examples-file.ts";
import { checkOptions, controlOptions, flag, text } from "./options.ts";
import { aboutEnding, requirePrices } from "./paying.ts";
import { storePath, withStore } from "./stored.ts";

export interface SynthesizeOptions
  extends Pick<ImportOptions, "to" | "store" | "similarity" | "heldOut">,
    Controls {
  /** A few sentences on what the system does, and what to test. */
  readonly spec?: string;
  /** How many new cases to ask for. Default: 20. */
  readonly count?: number;
  /** Or how many variants to ask for of each example, or of the first `limit`. */
  readonly variants?: number;
  readonly limit?: number;
  /** Ask again where no usable reply came. */
  readonly retryErrors?: boolean;
}

const SHOWN = { existing: 5, written: 30 };
const REPLY = { cases: listSchema({ input: { type: "string" }, expected: { type: "string" } }) };

/**
 * Has the design's helper write examples, and adds them marked as model-written. Its replies are
 * stored, so the same request is not paid for twice.
 * @throws InputError
 */
export async function synthesizeExamples(
  design: string | Design,
  options: SynthesizeOptions,
): Promise<ExamplesAdded & { readonly spend: Spend }> {
  const whole = (most: number) => z.int().min(1).max(most).optional();
  checkOptions(
    {
      ...importOptions,
      ...controlOptions,
      spec: text,
      count: whole(1000),
      variants: whole(BATCH),
      limit: whole(1e6),
      retryErrors: flag,
    },
    options,
  );
  const { spec, count = 20, variants, limit } = options;
  if (variants === undefined ? spec === undefined : options.count !== undefined)
    throw new InputError(
      "bad-option",
      "Give --spec, and perhaps --count, for new cases; or --variants, and perhaps --limit, for variants.",
    );
  const source = await DesignSource.open(design);
  loadEnvFiles(source.dir);
  const settings = await source.settings();
  if (!settings.helper)
    throw new InputError(
      "no-helper",
      "The design names no model to write examples. Add one:\n  helper: { anthropic: { model: claude-sonnet-5-6 } }",
    );
  const helper = createHelper(settings.helper, settings.prices);
  const { maxCost = settings.budget?.maxCost } = options;
  requirePrices([helper], maxCost);
  const file = await targetOf(source, options);
  const target = await openExamplesFile(file);
  target.prepare([
    { id: "trial", input: "text", expected: "text", split: "tuning", origin: MODEL_WRITTEN },
  ]);
  const own =
    options.to && settings.examples
      ? await designExamples(source, settings.examples, variants === undefined)
      : target.examples;
  const originals = own.filter(
    ({ input, origin, attachments }) =>
      input !== undefined && origin !== MODEL_WRITTEN && !attachments,
  );
  if (variants !== undefined && originals.length === 0)
    throw new InputError(
      "bad-option",
      "There is no example to vary: each needs an input, and no attachments. Use --spec instead.",
    );

  const store = storePath(source, options);
  const label = fingerprint(helper.fingerprint, spec, variants);
  return withStore(store, (db) =>
    whileLocked(store, source.name, [label], async () => {
      const id = new Sweeps(db, "synthesis").begin(
        { name: source.name, label, design: "{}" },
        [],
        [],
      );
      const [results, ledger] = [new Results(db, id), new Ledger(db, id)];
      if (options.retryErrors) results.forgetFailures();
      const casesIn = ({ key }: Pick<HelperRequest, "key">): Fields[] =>
        listedIn(results, key, "cases").filter(
          ({ input }) => typeof input === "string" && input.trim() !== "",
        );
      const task = (
        instructions: string,
        shown: readonly Fields[],
      ): ReturnType<HelperRequest["task"]> => ({
        ...{ instructions, reply: REPLY, example: { id: "", input: "Write the cases." } },
        outputs: shown.map(({ input, expected }) => ({ output: { input, expected } })),
      });
      const requests: (HelperRequest & { size: number; parent?: Example })[] =
        variants !== undefined
          ? originals.slice(0, limit).map((parent) => ({
              ...{ parent, size: variants, key: fingerprint(parent.input, parent.expected) },
              task: () => task(variantsBrief(spec, variants), [parent]),
            }))
          : range(Math.ceil(count / BATCH)).map((batch) => ({
              ...{ size: Math.min(BATCH, count - batch * BATCH), key: String(batch) },
              // A held-out example must not shape one that will be tuned on.
              task: () =>
                task(newCasesBrief(spec ?? "", BATCH), [
                  ...originals.filter(({ split }) => !isHeldOut(split)).slice(0, SHOWN.existing),
                  ...requests.slice(0, batch).flatMap(casesIn).slice(-SHOWN.written),
                ]),
            }));
      const concurrency = variants === undefined ? 1 : options.concurrency;
      const ending = await ask(
        { helper, results, ledger, redact: redactor(), settings },
        requests,
        {
          ...options,
          maxCost,
          concurrency,
        },
      );

      const candidates = requests.flatMap(({ key, size, parent }) =>
        casesIn({ key })
          .slice(0, size)
          .map(({ input, expected }) => {
            const model = parent ?? originals[0];
            return defined({
              ...(parent && omit(parent, ["id", "mustPass"])),
              input: shapedLike(model?.input, input),
              expected: expected ? shapedLike(model?.expected, expected) : undefined,
              origin: MODEL_WRITTEN,
              ...(parent && { variantOf: parent.id, split: parent.split ?? "tuning" }),
            });
          }),
      );
      const added = await addTo(file, candidates, {
        similarity: variants === undefined ? undefined : 1,
        ...defined(options),
      });
      const answered = requests.filter((request) => casesIn(request).length > 0).length;
      const silent =
        ending.stopped === "finished" && answered < requests.length
          ? [
              {
                code: "unusable-replies",
                message: `${plural(requests.length - answered, "request")} gave no usable case (${requests.map(({ key }) => results.reply(key)?.failure).find(Boolean) ?? "empty"}). If cut off, raise the helper's maxTokens; then pass --retry-errors.`,
              },
            ]
          : [];
      return {
        ...added,
        spend: ledger.spend(),
        warnings: [
          ...aboutEnding(ending, maxCost, answered, requests.length, "request"),
          ...silent,
          ...added.warnings,
        ],
      };
    }),
  );
}

async function designExamples(
  source: DesignSource,
  examples: string | readonly object[],
  mayBeAbsent: boolean,
): Promise<Example[]> {
  const table = typeof examples === "string" ? source.pathTo(examples) : examples;
  if (mayBeAbsent && typeof table === "string" && !existsSync(table)) return [];
  return (await readExamples(table, source.dir)).map(({ example }) => example);
}

/** Structured output gives text, which is parsed where the examples hold objects. */
function shapedLike(model: unknown, written: unknown): unknown {
  return model === undefined || typeof model === "string"
    ? written
    : (tryParseJson(String(written)) ?? written);
}
