// The report on a log of live traffic.

import { duration, formatCount, money, percent } from "../../core/words.ts";
import type { ConfigResult, Interval, Live, Result } from "../../decide/result.ts";
import {
  type Block,
  column,
  type Document,
  note,
  numbers,
  stepBlock,
  summaryBlocks,
  type Table,
  warningBlocks,
  withContent,
} from "../document.ts";
import { worstOfRules } from "../standings.ts";
import { formatsOf } from "../units.ts";
import { basisOf } from "./words.ts";

const OWN_REQUESTS =
  "Do not compare the configs by these averages. A config that was sent the easy requests looks better here than it would do on all the traffic.";

/** A config, or the policy. */
interface Row
  extends Partial<Pick<ConfigResult, "id" | "shown" | "meanScore" | "errorRate" | "requirements">>,
    Pick<ConfigResult, "cost" | "latencyMs"> {
  readonly name: string;
  readonly status: string;
  readonly score: Interval | null;
  readonly feedback?: number | null;
  readonly metrics?: ConfigResult["metrics"];
}

/** @param isFull Whether this is a file to pass on, which has its warnings in it, and its details. */
export function liveOutline(
  result: Result,
  live: Live,
  { title = "Live traffic", details = false, isFull = false } = {},
): Document {
  const { decision, configs } = result;
  const rows = rowsOf(result, live);
  const isWeighed = rows.some(({ score }) => score);
  const daily =
    decision.boundary === "sequential" && decision.nextStep.kind === "more-examples"
      ? " You can run this daily, and act on the first answer that is proven."
      : "";
  const reasons = configs.map(({ id, reason }) =>
    reason.startsWith(id) ? reason : `${id}: ${reason}`,
  );
  // Beside a policy that is kept, how the configs stand against each other is no reason for anything.
  const why = live.advice === "keep" ? [] : [{ items: reasons }];
  return {
    title,
    sections: withContent([
      {
        blocks: [
          ...summaryBlocks(decision),
          note(basisOf(result, live) + (isWeighed ? daily : "")),
          ...(isFull ? warningBlocks(result.warnings) : []),
        ],
      },
      { blocks: [tableOf(rows, result, isFull), ...(isWeighed ? notesOn(result, live) : [])] },
      {
        heading: "Each config in detail",
        blocks: details || isFull ? [detailsOf(rows, result), note(OWN_REQUESTS), ...why] : [],
      },
      { blocks: [stepBlock(decision.nextStep)] },
    ]),
  };
}

function rowsOf(result: Result, live: Live): Row[] {
  const policy = live.own ?? live;
  const advice = live.advice === "keep" ? (live.proven ? "keep" : "best bet") : "replace";
  const ofPolicy = {
    ...policy,
    name: "the policy",
    status: live.proven || live.advice === "keep" ? advice : "undecided",
    score: policy.mean,
    requirements: live.requirements,
  };
  const ofConfigs = result.configs.map((config, place): Row => {
    const { id, score: estimate, scoreLower: lower, scoreUpper: upper } = config;
    const isKnown = estimate !== null && lower !== null && upper !== null;
    return {
      ...config,
      name: live.advice ? `${id} alone` : id,
      status: statusOf(config, result, live),
      score: isKnown ? { estimate, lower, upper } : null,
      feedback: live.configs[place].feedback,
    };
  });
  return live.advice ? [ofPolicy, ...ofConfigs] : ofConfigs;
}

/** A config's verdict, in words that never go against the answer at the top. */
function statusOf({ id, verdict }: ConfigResult, { decision }: Result, live: Live): string {
  const { change, recommend } = decision;
  if (verdict === null) return "retired";
  if (verdict === "prune") return verdict;
  if (live.advice === "keep") return live.proven ? "do not switch" : "undecided";
  if (!live.advice && change?.answer === "switch")
    return id === change.to ? "switch to it" : id === change.from ? "replace" : "undecided";
  if (verdict === "reserve") return "good enough";
  if (verdict === "deploy" && (live.proven || !live.advice))
    return change?.answer === "stay" && !live.advice ? "keep" : verdict;
  return id === recommend?.id ? "best bet" : "undecided";
}

function tableOf(rows: readonly Row[], { decision }: Result, hasChart: boolean): Table {
  const { name, level, levelTick } = formatsOf(decision);
  const hasScores = rows.some(({ score }) => score);

  const cells = rows.map(({ score }) =>
    score ? `${level(score.estimate)} (${level(score.lower)} to ${level(score.upper)})` : "unknown",
  );
  const spans = rows.map(
    ({ score }) => score && { low: score.lower, mid: score.estimate, high: score.upper },
  );
  return {
    columns: [
      column("Config", rows, (row) => row.name),
      column("Verdict", rows, ({ status }) => status),
      ...(hasScores
        ? [{ title: `${name}, all traffic`, cells }]
        : numbers(`${name}, own requests`, rows, ({ meanScore }) => meanScore, level)),
      ...(rows.some((row) => row.requirements?.length)
        ? [column("Your rules", rows, worstOfRules)]
        : []),
      ...numbers("Cost", rows, ({ cost }) => cost, money),
      ...numbers("Median latency", rows, ({ latencyMs }) => latencyMs, duration),
      ...(rows.some(({ errorRate }) => errorRate)
        ? numbers("Failed", rows, ({ errorRate }) => errorRate, percent)
        : []),
      ...numbers("Requests", rows, ({ shown }) => shown, formatCount),
    ],
    ...(hasChart && hasScores && { strips: { title: name, format: levelTick, spans, after: 3 } }),
  };
}

function notesOn({ decision, configs }: Result, live: Live): Block[] {
  const unknown = configs.filter(({ score }) => score === null);
  const sentences = [
    `Each row is what we estimate if it served every request, with a ${percent(decision.confidence)} interval.`,
    decision.better === "lower" && "Lower is better.",
    live.advice &&
      live.own &&
      "The router sent some requests to a config drawn at random. The policy's row shows how it would do with those draws turned off.",
    decision.prune.length > 0 &&
      `The verdict "prune" means proven worse than another config${configs[0].requirements ? ", or to break a rule" : ""}.`,
    ...unknown.flatMap(({ id, reason }) =>
      decision.headline.includes(reason) || !reason.startsWith(id) ? [] : reason,
    ),
  ];
  return [note(sentences.filter(Boolean).join(" "))];
}

function detailsOf(all: readonly Row[], { decision }: Result): Table {
  const rows = all.filter(({ shown }) => shown !== undefined);
  const { level } = formatsOf(decision);
  const plain = formatsOf({ passFail: false, better: null }).level;
  return {
    columns: [
      column("Config", rows, ({ id = "" }) => id),
      ...numbers("Plain average of its own requests", rows, ({ meanScore }) => meanScore, level),
      ...numbers("Share with a score", rows, ({ feedback }) => feedback, percent),
      ...Object.keys(rows[0].metrics ?? {}).flatMap((name) =>
        numbers(name, rows, ({ metrics }) => metrics?.[name], plain),
      ),
    ],
  };
}
