// What an answer depends on, what it would be each way, and how to settle that.

import {
  bothEnds,
  formatCount,
  listOf,
  money,
  plural,
  quote,
  shellWord,
} from "../../core/words.ts";
import type { Answer, Drift, Failures, Outcome } from "../../decide/facts.ts";
import type { DependsOn, NextStep, Unsettled } from "../../decide/result.ts";
import { commandToSettle, type DependenceFinding, type Rerun } from "../../decide/settling.ts";
import type { Bias } from "../../stats/settings.ts";

const MOST_ERRORS = 5;
const LONGEST_MESSAGE = 160;

const OUTCOMES: Readonly<Record<Outcome, string>> = {
  pass: "the change passes",
  regression: "the change is a regression",
  undecided: "it takes more examples to know whether the change passes",
  unfinished: "there is still no answer",
  gain: "the gain is confirmed",
  "no-gain": "no gain is confirmed",
  route: "it pays to send some requests to another config",
  "other-route": "it pays to route, but by another policy",
  "no-route": "one config for everything is the best bet",
};

export function publishDependence(found: DependenceFinding): DependsOn {
  return {
    about: found.unknown.about,
    subject: subjectOf(found),
    withholds: found.withhold === true,
    answers: waysOf(found).map(([reading, answer]) => ({
      reading,
      conclusion: conclusionOf(answer),
      deploy: "deploy" in answer ? answer.deploy : null,
    })),
    errors: found.failures.map((kind) => ({
      message: kind.message,
      runs: runsIn([kind]),
      configs: configsIn([kind]),
      examples: [...new Set(kind.runs.map(({ example }) => example))],
    })),
  };
}

/** For the result of a gate, of routing or of a search. */
export function publishUnsettled(
  found: DependenceFinding | undefined,
  rerun: Rerun,
  adjust: readonly Bias[],
): Unsettled {
  if (!found) return { dependsOn: null };
  const command = commandToSettle(found, rerun, adjust);
  const nextStep = { ...adviceToSettle(found, rerun.retry !== undefined), command };
  return { dependsOn: publishDependence(found), nextStep };
}

/** The warning, and the clause that follows "No answer yet:". */
export function describeDependence(found: DependenceFinding): [message: string, withhold: string] {
  const subject = subjectOf(found);
  const opening =
    found.of === "people"
      ? `People's verdict depends on ${subject}`
      : found.withhold
        ? `The answer depends on ${subject}`
        : `Some verdicts are held back, because they depend on ${subject}`;

  // A report that has no answer gives the answer each way in its summary.
  const ways = found.withhold ? [] : eachWay(found);
  return [[`${opening}.`, ...ways, remedyFor(found)].join(" "), `it depends on ${subject}`];
}

/** A line for each message, such as `12 x "Out of credit" (b, on e18, e19, e20 and others)`. */
export function errorLines(errors: DependsOn["errors"]): string[] {
  const lines = errors.slice(0, MOST_ERRORS).map(({ message, runs, configs, examples }) => {
    const text = bothEnds(message.trim().replace(/\s+/g, " "), LONGEST_MESSAGE);
    const where = listOf(runs > examples.length ? [...examples, "others"] : examples);
    return `${formatCount(runs)} x ${text ? `"${text}"` : "no reason given"} (${listOf(configs, 3)}, on ${where})`;
  });
  const rest = errors.length - MOST_ERRORS;
  return rest > 0 ? [...lines, `and ${plural(rest, "other message")}, which the JSON has`] : lines;
}

function runsIn(failures: readonly Failures[]): number {
  return failures.flatMap(({ shares }) => shares).reduce((total, { count }) => total + count, 0);
}

function configsIn(failures: readonly Failures[]): string[] {
  return [...new Set(failures.flatMap(({ shares }) => shares.map(({ id }) => id)))];
}

/** What it would cost to make the runs again, in words that follow "again". */
function priceOfRetry(failures: readonly Failures[]): string {
  const total = failures
    .flatMap(({ shares }) => shares)
    .reduce((sum, { count, cost }) => sum + count * (cost ?? Number.NaN), 0);
  // A run that only got no score is judged again, and not made again.
  return total > 0 && failures.every(({ isError }) => isError)
    ? `, for about ${money(total)} plus the cost of any judging`
    : "";
}

/** The words that refer to some failed runs, and to their configs. */
function namesFor(
  failures: readonly Failures[],
): Record<"are" | "them" | "those" | "own" | "against", string> {
  const [runs, configs] = [runsIn(failures), configsIn(failures)];
  return {
    are: runs === 1 ? "that is" : "those are",
    them: runs === 1 ? "it" : "them",
    those: runs === 1 ? "it" : `those ${formatCount(runs)}`,
    own: configs.length === 1 ? `${configs[0]}'s own fault` : "the configs' own fault",
    against: configs.length === 1 ? configs[0] : "their configs",
  };
}

/** A sweep's periods are its labels. */
function periodNoun({ column }: { readonly column: string }): string {
  return column === "label" ? column : "period";
}

function periodNamed(drift: Drift): string {
  return `${periodNoun(drift)} ${quote(drift.latest[0])}`;
}

export function describeDrift(drift: Drift): string {
  return `From ${periodNamed(drift)} on, ${drift.rose} has gained on ${drift.fell} by more than chance explains. The estimates are averages over every ${periodNoun(drift)}, but a verdict must hold since that change too.`;
}

function subjectOf({ unknown, failures }: DependenceFinding): string {
  switch (unknown.about) {
    case "failures": {
      const endings = new Set(
        failures.map(({ isError, isScored }) => {
          if (isScored) return "the grader may have failed on";
          return isError ? "ended in an error" : "got no score";
        }),
      );
      const configs = configsIn(failures);
      return `${plural(runsIn(failures), "run")} of ${configs.length === 1 ? "config" : "configs"} ${listOf(configs, 3)} that ${[...endings].join(" or ")}`;
    }
    case "direction":
      return `whether a higher or a lower ${quote(unknown.score)} is better`;
    case "position":
      return `the order in which the outputs were shown${unknown.isConfounded ? ", which was not shuffled" : ""}`;
    case "raters":
      return `which of the ${unknown.groups} raters you ask`;
    case "periods":
      return `how much one ${periodNoun(unknown)} differs from the next, and there are only ${unknown.groups} to tell by`;
    case "drift":
      return `a change at ${periodNamed(unknown)}, when ${unknown.rose} gained on ${unknown.fell}`;
    case "column":
      return `whether rows with the same ${quote(unknown.column)} are independent`;
    case "repeats":
      return "how much the examples that were judged most often should count";
    case "length":
      return "whether the length of the outputs is taken out";
    case "model":
      return "the model that is fitted";
  }
}

/** What the readings would conclude, each taken alone. */
export function eachWay(found: DependenceFinding): string[] {
  return answerSentences(publishDependence(found));
}

export function answerSentences(dependsOn: DependsOn | null): string[] {
  return dependsOn?.answers.map(({ reading, conclusion }) => `${reading}, ${conclusion}.`) ?? [];
}

/** Each reading in words, with its answer. */
function waysOf({ unknown, answers, failures }: DependenceFinding): [string, Answer][] {
  const [main, other] = answers;
  if (!main) return [];
  const both = (first: string, second: string, [a, b] = [main, other]): [string, Answer][] => [
    [first, a],
    [second, b],
  ];
  switch (unknown.about) {
    case "failures": {
      const lowered = ({ unknown: read }: Answer): number =>
        failures.filter(({ kind, isError }) =>
          read?.about === "failures" ? read.atBottom.includes(kind) : isError,
        ).length;
      const ordered = answers.toSorted((a, b) => lowered(b) - lowered(a));
      const ends: [Answer, Answer] = [ordered[0], ordered[ordered.length - 1]];
      const mixed = answers.find(
        (answer) => !ends.map(conclusionOf).includes(conclusionOf(answer)),
      );
      const { are, own } = namesFor(failures);
      const ways = both(`If ${are} ${own}`, "If not", ends);
      return mixed ? [...ways, ["If only some of them are", mixed]] : ways;
    }
    case "direction":
      return both("If higher is better", "If lower is better");
    case "position":
      return unknown.isConfounded
        ? both("If the order did not sway the judge", "If it did, as it often does")
        : both("As judged", "With the judge's liking for a place taken out");
    case "raters":
      return both("For these raters, weighed by their votes", "For raters in general");
    case "periods":
      return both(
        `If no ${periodNoun(unknown)} is luckier for one config than another`,
        "If some are",
      );
    case "drift":
      // With its unknown, the average's answer names a leader that is not proven.
      return both("On average", "Since that change", [{ ...main, unknown }, other]);
    case "column":
      return both("If they are", `If they are only ${plural(unknown.groups, "example")}`);
    case "repeats":
      return both("If every judgment counts the same", "If every example does");
    case "length":
      return both("With it taken out", "With it left in");
    case "model":
      return both("By one model", "By another");
  }
}

function conclusionOf(answer: Answer): string {
  if ("outcome" in answer)
    return answer.outcome === "no-route" && answer.single
      ? `the best bet is to use ${answer.single} for everything`
      : OUTCOMES[answer.outcome];
  const { deploy, leader, pruned, unknown } = answer;
  if (deploy !== null) return `${deploy} can be deployed`;
  if (leader === null) return "no config is proven";
  if (pruned.length > 0)
    return `${leader} leads and ${plural(pruned.length, "config")} can be pruned`;
  return unknown?.about === "direction" || unknown?.about === "drift"
    ? `${leader} leads, but is not proven`
    : "no config is proven";
}

/** For a warning, which has no command after it. */
function remedyFor({ unknown, failures, of }: DependenceFinding): string {
  switch (unknown.about) {
    case "failures": {
      const again = `Fix the cause, and run ${namesFor(failures).them} again.`;
      return of === "search" ? again : `${again} ${choiceOfErrors(failures)}`;
    }
    case "direction":
      return "Say which, with --better higher or --better lower.";
    case "position":
      return unknown.isConfounded
        ? "Judge the outputs again in a shuffled order. If the order in a file is not the one that the judge saw, pass --position none."
        : "Pass --adjust position to take the order out.";
    case "raters":
      return "Add judgments from other raters, since more from these would not help.";
    case "periods":
      return `Add more ${periodNoun(unknown)}s, or pass --period none if they are plain repeats.`;
    case "drift":
      return `Find out what changed. If it is here to stay, leave out what came before ${periodNamed(unknown)}.`;
    case "column":
      return `Pass --example ${shellWord(unknown.column)} if that column names the example, or --example none if each row stands alone.`;
    case "repeats":
      return "Pass --weight equal to count every example the same.";
    case "length":
      return "Add judgments in which each config gives both long and short outputs, or remove --adjust length.";
    case "model":
      return "Add judgments in which these configs meet directly.";
  }
}

function choiceOfErrors(failures: readonly Failures[]): string {
  const { them, against } = namesFor(failures);
  return `Or pass --on-error worst to count ${them} against ${against}, or --on-error exclude to leave ${them} out.`;
}

/** The words that lead up to the command of `commandToSettle`, and the other way to settle it. */
export function adviceToSettle(
  found: DependenceFinding,
  canRetry: boolean,
): Pick<NextStep, "advice" | "alternative"> {
  const { unknown, failures, of } = found;
  if (unknown.about === "failures") {
    const { are, own, them, those, against } = namesFor(failures);
    const again = `Fix the cause, and run ${those} again${priceOfRetry(failures)}`;
    if (of === "search") return { advice: `${again}:` };
    if (canRetry) return { advice: `${again}:`, alternative: choiceOfErrors(failures) };
    return {
      advice: `${again}. Or, if ${are} ${own}, count ${them} against ${against}:`,
      alternative: `To leave ${them} out instead, pass --on-error exclude.`,
    };
  }

  if (unknown.about === "direction")
    return {
      advice: `Say which way is better. If a lower ${quote(unknown.score)} is better, run:`,
      alternative: "If a higher one is better, pass --better higher instead.",
    };
  if (unknown.about === "column")
    return {
      advice: `If ${quote(unknown.column)} names the example, say so:`,
      alternative: "If each row stands alone, pass --example none instead.",
    };
  if (unknown.about === "position" && !unknown.isConfounded)
    return { advice: "Take the judge's liking for a place out:" };
  if (unknown.about === "periods")
    return {
      advice: `Add more ${periodNoun(unknown)}s. Or, if nothing changes from one to the next, take them as plain repeats:`,
    };
  if (unknown.about === "drift" && canRetry)
    return { advice: "Find out what changed. If it is here to stay, pool only the labels since:" };
  if (unknown.about === "repeats") return { advice: "Count every example the same:" };
  return { advice: `${remedyFor(found)} Then:` };
}
