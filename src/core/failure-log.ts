// What a source knows of the runs that gave no result: how each is entered in the table of runs, and
// the one warning that lists them.

import type { Warning } from "./errors.ts";
import { getOrInsert } from "./maps.ts";
import type { Cause, Run } from "./runs.ts";
import { bothEnds, errorPattern, formatCount, listOf, plural } from "./words.ts";

/** `grader` is for a run that gave an output and got no score. The output may be to blame, or may not. */
export const FAILURE_CAUSES = ["agent", "outage", "grader", "unknown"] as const;

export interface Failure {
  readonly cause: Cause | "grader";
  /** Blank if the source gives none. */
  readonly message: string;
}

export interface LoggedFailure extends Failure {
  readonly config: string;
  /** Such as `line 5`, or `example "e3"`. */
  readonly where: string;
}

export function statusAfter(failure: Failure | undefined): Pick<Run, "status" | "unexplained"> {
  switch (failure?.cause) {
    case undefined:
      return { status: "succeeded" };
    case "agent":
      return { status: "failed" };
    case "outage":
      return { status: "unmeasured" };
    case "grader":
      return { status: "unmeasured", unexplained: failure.message };
    case "unknown":
      return { status: "failed", unexplained: failure.message };
  }
}

const KINDS_SHOWN = 5;
const MESSAGE_CHARS = 400;

const ENDINGS: Readonly<Record<Failure["cause"], string>> = {
  agent: "failed by the agent's own fault",
  outage: "ended through no fault of the agent's",
  grader: "got no score",
  unknown: "ended in an error",
};

const IF_UNKNOWN = {
  worst: "it counts against its config, as --on-error worst asks",
  exclude: "it is left out, as --on-error exclude asks",
  unsettled:
    "we give a verdict only if it is the same with that run counted against its config and with it left out",
};

/**
 * Lists the failures by their message, with the commonest first, and says how each cause counts.
 * @param advice What this source has to add.
 */
export function* aboutFailures(
  failures: readonly LoggedFailure[],
  onError: "worst" | "exclude" | undefined,
  advice?: string,
): Generator<Warning> {
  if (failures.length === 0) return;
  const byMessage = new Map<string, LoggedFailure[]>();
  for (const failure of failures) {
    const key = `${failure.cause} ${errorPattern(gistOf(failure.message))}`;
    getOrInsert(byMessage, key, () => []).push(failure);
  }
  const kinds = [...byMessage.values()].sort((a, b) => b.length - a.length);
  const rarer = kinds.slice(KINDS_SHOWN).flat().length;
  const has = (...causes: Failure["cause"][]): boolean =>
    kinds.some(([{ cause }]) => causes.includes(cause));
  const effects = [
    has("unknown", "grader") &&
      `Where nothing says whose fault a failure was, ${IF_UNKNOWN[onError ?? "unsettled"]}.`,
    has("agent") && "An agent's own fault counts against its config.",
    has("outage") && "What was not the agent's fault is left out.",
    advice,
  ];
  const lines = [
    `${plural(failures.length, "run")} gave no result.`,
    ...kinds.slice(0, KINDS_SHOWN).map(describe),
    ...(rarer > 0 ? [`${formatCount(rarer)} more had other messages.`] : []),
    effects.filter(Boolean).join(" "),
  ];
  yield { code: "failed-runs", message: lines.join("\n") };
}

/** A message on one line, without the frames of a JavaScript or Python stack trace. */
function gistOf(message: string): string {
  return message
    .replace(/\n(\s+at .*| {2}File ".*(\n {4}.*)*)/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

function describe(kind: readonly LoggedFailure[]): string {
  const counts = new Map<string, number>();
  for (const { config } of kind) counts.set(config, (counts.get(config) ?? 0) + 1);
  const shares = [...counts]
    .sort((a, b) => b[1] - a[1])
    .map(([config, count]) => `${formatCount(count)} of ${config}`);
  const [{ cause, message, where }] = kind;
  const said = bothEnds(gistOf(message), MESSAGE_CHARS);
  const place = kind.length > 1 ? `first on ${where}` : `on ${where}`;
  return `${listOf(shares, 4)} ${ENDINGS[cause]}, ${place}${said && `: "${said}"`}.`;
}
