// Reasons to have people check a judge, or more people check each other.

import { extent } from "simple-statistics";
import type { Dataset } from "../../core/dataset.ts";
import type { Warning } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import { onRows } from "../../core/subset.ts";
import { listOf, percent } from "../../core/words.ts";
import type { Analysis } from "../../decide/analyse.ts";
import { decide, type Look } from "../../decide/decide.ts";
import { gatherEvidence } from "../../decide/evidence.ts";
import type { AnalysisSettings } from "../../decide/settings.ts";
import { type EvidenceWarning, finding } from "../../decide/withholding.ts";
import type { StoredDesign } from "../../spec/stored.ts";
import type { Gathered } from "../gather.ts";

const FAMILIES = [
  /claude|sonnet|haiku|opus/i,
  /gpt|(^|[:/])o\d(-|$)/i,
  /gemini|gemma/i,
  /(?<!o)llama/i,
  /m[ia]\w*stral|mixtral/i,
  /qwen/i,
  /deepseek/i,
  /grok/i,
];

/** A model's name, from a setting that is the name or holds it. Text with a space in it is a prompt. */
function nameIn(setting: unknown): string | undefined {
  if (isObject(setting)) return nameIn(setting.model);
  return typeof setting === "string" && !/\s/.test(setting) ? setting : undefined;
}

/** The models that judge a sweep, whether they pick or give the scores that it goes by. */
export function judgeModels(
  { settings: { judge, metrics }, judgeMetric, judges, metrics: stored }: StoredDesign,
  all: StoredDesign["judges"],
): string[] {
  const weights = stored.find(({ name }) => name === judgeMetric)?.weights;
  const pickers = (judge?.panel ?? [judge]).filter((_, index) =>
    judges.some(({ name }) => name === all[index]?.name),
  );
  const graders: unknown[] =
    judgeMetric === null
      ? pickers
      : [judgeMetric, ...Object.keys(weights ?? {})].map((name) => metrics?.[name]);
  const names = graders.flatMap((grader) => (isObject(grader) && nameIn(grader.llm)) || []);
  return [...new Set(names)];
}

/** Models tend to prefer the outputs of their own family. */
export function* aboutFamily(
  { configs, settings }: StoredDesign,
  models: readonly string[],
): Generator<Warning> {
  const live = configs.filter((config) => config.live);
  for (const model of models) {
    const family = FAMILIES.find((pattern) => pattern.test(model));
    const kin = live.filter(({ levels }) =>
      Object.entries(levels).some(([factor, level]) =>
        family?.test(nameIn(settings.factors[factor]?.[level]) ?? ""),
      ),
    );
    if (kin.length === 0 || kin.length === live.length) continue;
    const message = `The judge ${model} is of one family with ${listOf(
      kin.map(({ id }) => id),
      4,
    )}, and not with the other configs. Models tend to favour their own family, so have people check it: bestworst view.`;
    yield { code: "same-family", message };
  }
}

/**
 * A model that picks at random makes all configs look alike, and enough of its picks prove that they
 * are. So before it is believed that they are alike, it must be seen to tell something apart. The same
 * goes for a model whose picks follow the order shown, whatever lead they happen to give.
 * @param agreements Those of the judge with another pass, another judge or people.
 */
export function aboutUntestedJudge(
  { evidence, decision, configs, basis, check, warnings }: Analysis,
  models: readonly string[],
  agreements: Analysis["agreement"],
): EvidenceWarning | undefined {
  const rivals = [...decision.verdicts].filter(
    ([config, { because }]) => config !== decision.deploy && because !== "rule-broken",
  );
  const restsOnModel =
    models.length > 0 && basis === "judge" && decision.deploy !== null && rivals.length > 0;
  const hasSeenSomething =
    configs.some(({ rankLower }) => (rankLower ?? 1) > 1) ||
    agreements.some(({ lower }) => (lower ?? 0) > 0) ||
    check.status === "confirmed";
  if (!restsOnModel || hasSeenSomething) return undefined;

  const { estimate, scale, margin } = evidence.estimates;
  const [least, most] = extent(evidence.compared.flat().map((config) => estimate[config]));
  const followsOrder = warnings.some(({ code }) => code === "position-bias");
  if (most - least > scale.toGap(margin) && !followsOrder) return undefined;
  const secondPass =
    evidence.data.outcome === "score"
      ? ""
      : " set judge.passes to 2 to see if it agrees with itself,";
  return finding("untested-judge", {
    fact: `nothing shows that the judge, ${listOf(models)}, can tell a good output from a bad one`,
    detail: `It found no clear difference between any two configs${followsOrder ? ", and it is swayed by the order in which it sees their outputs" : ""}. They may be equally good, but a judge that guesses would say the same. To find out, add a config that you know is often worse,${secondPass} or have people vote with bestworst view.`,
  });
}

/** A reviewer with less than this share of the votes is not left out in turn, since each takes a fit. */
const LEAST_SHARE = 0.05;

/** Says so if people would not deploy the same config without one of them. */
export function* aboutReviewers(
  { data, reviewers }: Gathered,
  people: Look | undefined,
): Generator<Warning> {
  const deploy = people?.decision.deploy ?? null;
  if (!people || deploy === null || !reviewers || reviewers.names.length < 2) return;
  const { names, group } = reviewers;
  const changes = names.flatMap((name, left) => {
    const share = group.filter((reviewer) => reviewer === left).length / group.length;
    if (share < LEAST_SHARE) return [];
    const rest = onRows({ ...data, groupings: undefined }, (row) => group[row] !== left);
    const evidence = gatherEvidence(rest, people.evidence.settings);
    const { verdicts, leaders } = decide(evidence);
    if (verdicts.get(deploy)?.because === "close") return [];
    const rival = leaders.includes(deploy) ? undefined : leaders.at(0);
    return [{ name, share, rival }];
  });
  const change = changes.find(({ rival }) => rival !== undefined) ?? changes.at(0);
  if (!change) return;
  const { name, share, rival } = change;
  const { id } = data.configs[deploy];
  const without =
    rival === undefined
      ? `${id} would still come first, but there would be no proof`
      : `${data.configs[rival].id} would come first`;
  const message = `${names.length} people voted, and ${name} cast ${percent(share)} of the votes. Without those votes, ${without}. To prove it for people in general, get votes from more of them, and add the option "--rater reviewer" to bestworst fit.`;
  yield { code: "one-reviewer", message };
}

/** Says so if one member of a panel would deploy a config that another would not stand by. */
export function* aboutPanel(
  { judges }: StoredDesign,
  datasets: ReadonlyMap<string, Dataset>,
  settings: AnalysisSettings,
): Generator<Warning> {
  if (judges.length < 2) return;
  const members = judges.flatMap(({ name }) => {
    const data = datasets.get(name);
    if (!data) return [];
    const retired = settings.retired.filter((id) =>
      data.configs.some((config) => config.id === id),
    );
    const { deploy, verdicts } = decide(gatherEvidence(data, { ...settings, retired }));
    const pruned = [...verdicts].flatMap(([config, { verdict }]) =>
      verdict === "prune" ? data.configs[config].id : [],
    );
    return { name, pruned, deploy: deploy === null ? undefined : data.configs[deploy].id };
  });
  for (const { name, deploy } of members) {
    const other =
      deploy &&
      members.find(
        (member) => member.pruned.includes(deploy) || (member.deploy ?? deploy) !== deploy,
      );
    if (!other) continue;
    const theirs = other.deploy ? `deploy ${other.deploy}` : "prune it";
    const message = `The panel is split: ${name} alone would deploy ${deploy}, and ${other.name} alone would ${theirs}. Have people say which is right: bestworst view.`;
    yield { code: "panel-split", message };
    return;
  }
}
