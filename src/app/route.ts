import { badOption, InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { asLog } from "../core/log.ts";
import { listOf, quote } from "../core/words.ts";
import { DIRECTIONS, lacksDirection } from "../decide/direction.ts";
import { analysisOf } from "../decide/options.ts";
import { DEFAULT_SETTINGS } from "../decide/settings.ts";
import { segmentationIn } from "../formats/judgments.ts";
import type { LogOptions } from "../formats/log/columns.ts";
import type { TableSource } from "../formats/table.ts";
import { leadAgainst } from "../report/live/words.ts";
import { segmentName } from "../report/words/findings.ts";
import { publishRouting } from "../routing/publish.ts";
import { routingOutline } from "../routing/report.ts";
import type { Routing } from "../routing/result.ts";
import { decideRouting, type RoutingInput } from "../routing/routing.ts";
import type { TextField } from "../routing/text/requests.ts";
import type { Design } from "../spec/schema.ts";
import { commandOn, retryCommand } from "./command.ts";
import { formatOf, writeDocument, writeFile } from "./files.ts";
import { type RouteOptions, routeOptions } from "./options.ts";
import { inputsOf, kindOf, readSource } from "./source.ts";

/**
 * Learns which config to use for each request, and calls nothing.
 * @throws InputError
 */
export async function route(source: TableSource | Design, options: RouteOptions): Promise<Routing> {
  const kind = await kindOf(source, routeOptions, options);
  const { out, report, maxMeanCost, prefer } = options;
  if (maxMeanCost !== undefined && (prefer ?? "quality") !== "quality")
    throw badOption(
      "--max-mean-cost buys the most quality within a budget. Remove it, or --prefer.",
    );
  if (options.segment === undefined && options.text === undefined)
    throw badOption(
      "Say what to route by: --text for what a request says, --segment for its category, or both.",
    );
  const inputs = await inputsOf(source, options);
  if (out !== undefined) formatOf(out, ["json"], inputs);
  if (report !== undefined) formatOf(report, ["html", "md"], inputs, "--report");
  const { probability } = options;
  if (probability === undefined && options.policy !== undefined)
    throw badOption("--policy is for a log of live requests. Remove it, or pass --probability.");
  const input =
    kind === "design"
      ? await fromSweep(source as string | Design, options)
      : probability === undefined
        ? await fromTable(source as TableSource, options)
        : await fromLog(source as TableSource, { ...options, probability });
  const { failing } = input;
  const rerun = {
    again: (more?: object) => commandOn(source, options)("route", more),
    retry:
      failing &&
      (() =>
        failing
          .map((label) => retryCommand(source as string | Design, options, label))
          .join(" && ")),
  };
  const learn = (settings = input.settings): Routing =>
    publishRouting(decideRouting({ ...input, settings, maxMeanCost }), rerun, out);
  // Any policy that was written now might serve the worst config.
  if (lacksDirection(input.data, input.settings)) {
    const ways = DIRECTIONS.map(
      (better) => `If ${better} is better, ${policyInWords(learn({ ...input.settings, better }))}.`,
    );
    throw new InputError(
      "unknown-direction",
      `No policy yet: it depends on whether a higher or a lower ${quote(input.data.runs.scoreName)} is better. ${ways.join(" ")} Say which, with --better higher or --better lower:\n  ${rerun.again({ better: "lower" })}`,
    );
  }
  const result = learn();
  if (result.change?.because === null) throw new InputError("no-policy", whyKeep(result));
  if (out) writeFile(out, `${JSON.stringify(result.policy, null, 2)}\n`);
  if (report) await writeDocument(report, routingOutline(result, true), result);
  return result;
}

function whyKeep(result: Routing): string {
  const { change, warnings } = result;
  const lead = change && leadAgainst(result, change.lead, "what served this log");
  const remedy =
    change && change.lead.upper < 0
      ? "If the policy in use routes by other fields, name those with --segment or --text."
      : "Keep logging, and run this again.";
  const unchanged = warnings.find(({ code }) => code === "segments-unchanged");
  return `Keep what you are serving: no new policy is shown to beat it, so none was written. The best one found (${policyInWords(result)}) scores ${lead}. ${unchanged?.message ?? remedy}`;
}

function policyInWords({ routed, single, policy, text }: Routing): string {
  if (!routed) return `it uses ${single.id} for everything`;
  return text
    ? `it routes by ${text.field}`
    : `it sends ${listOf(
        policy.routes.map(({ when, config }) => `${segmentName(when)} to ${config}`),
        4,
      )}`;
}

/** For a sweep, `failing` has the labels to run again if some calls failed. */
type Source = RoutingInput & { readonly failing?: readonly string[] };

async function fromTable(source: TableSource, options: RouteOptions): Promise<Source> {
  const { segment = [], text } = options;
  const judgments = await readSource(source, options, {
    required: segment,
    optional: text === undefined ? [] : [text, "variantOf"],
  });
  if (asLog(judgments.data))
    throw badOption(
      "Each example here has only one config, as in a log of live requests. Name the column that holds its chance of getting that config with --probability, or pass --probability random for an A/B test.",
    );
  return {
    data: judgments.data,
    settings: { ...DEFAULT_SETTINGS, ...analysisOf(options) },
    segmentation: segmentationIn(judgments, segment),
    text: textField(text, (example) => judgments.fields.get(example) ?? {}),
    warnings: judgments.warnings,
  };
}

async function fromLog(source: TableSource, options: RouteOptions & LogOptions): Promise<Source> {
  const { liveSettings, readLive, readPolicy } = await import("./live.ts");
  const { inputFromLog } = await import("../routing/log/input.ts");
  const { segment = [], text, policy } = options;
  const served = policy === undefined ? undefined : (await readPolicy(policy)).configs;
  const { log, texts, warnings } = await readLive(source, options);
  const named = text === undefined ? undefined : { name: text, values: texts };
  const bare = log.data.configs.flatMap(({ id, levels }) =>
    Object.keys(levels).length > 0 || served?.some((config) => config.id === id) ? [] : id,
  );
  const message = `The log has only the ids of ${listOf(bare, 4)}, so their levels and values are empty in the new policy. To carry those over, pass --policy with the policy that served them.`;
  const input = inputFromLog(log, liveSettings(options), segment, named);
  return {
    ...input,
    served,
    warnings: [
      ...warnings,
      ...(input.warnings ?? []),
      ...(bare.length > 0 ? [{ code: "no-values", message }] : []),
    ],
  };
}

async function fromSweep(design: string | Design, options: RouteOptions): Promise<Source> {
  const { withSweep } = await import("./project.ts");
  const { gatherOnBasis } = await import("../results/people/basis.ts");
  const { labelsToRetry } = await import("../results/pool.ts");
  const { segmentationOf } = await import("../results/segmentation.ts");
  return withSweep(design, options, (sweep, warnings) => {
    const gathered = gatherOnBasis(sweep, { split: options.split, overrides: analysisOf(options) });
    const fields = new Map(
      options.text === undefined
        ? []
        : sweep.design.examples.map(({ id }) => [id, sweep.record.exampleFields(id)]),
    );
    return {
      data: gathered.data,
      settings: gathered.settings,
      segmentation: segmentationOf(sweep, options.segment ?? []),
      text: textField(options.text, (example) => fields.get(example) ?? {}),
      warnings: [...warnings, ...gathered.warnings],
      isPlanned: true,
      failing: labelsToRetry(sweep),
      factors: sweep.design.settings.factors,
    };
  });
}

function textField(
  name: string | undefined,
  fieldsOf: (example: string) => Fields,
): TextField | undefined {
  if (name === undefined) return undefined;
  return {
    name,
    of: (example) => {
      const { [name]: value, variantOf } = fieldsOf(example);
      return { value, variantOf: variantOf ? String(variantOf) : undefined };
    },
  };
}
