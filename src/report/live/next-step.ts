// The one thing to do after reading a log.

import { quote } from "../../core/words.ts";
import type { LiveAnalysis, Obstacle } from "../../decide/live/analyse.ts";
import type { Live, NextStep } from "../../decide/result.ts";

export interface Reruns {
  /** The command that was given, with these options too. */
  readonly again: (options?: object) => string;
  /** A column that seems to hold the probabilities, where none was named. */
  readonly probability?: string;
}

type Advice = Pick<NextStep, "advice" | "command" | "alternative">;

export const USE_HOLDOUT =
  "give every config a chance on every request, with createRouter(policy, { holdout: 0.05 }), and start a new log. That sends 1 request in 20 to a config drawn at random, where it may cost more or get a worse answer. The rest are served as they are now.";

export function liveStep(analysis: LiveAnalysis, live: Live, reruns: Reruns): NextStep {
  const { log, decision, obstacle, switching, policy } = analysis;
  const common = { proven: decision.deploy !== null, amount: 0, cost: null };
  const isSwitch = switching?.answer === "switch" && !policy.standing;
  const chosen = isSwitch ? switching.to : decision.deploy;
  if (live.proven && live.advice === "keep")
    return {
      ...common,
      kind: "ship",
      advice:
        "Keep serving the policy, and keep logging. Run this again on newer logs, to see whether it still helps.",
      command: reruns.again(),
    };
  if (chosen !== null && (live.proven || !policy.standing))
    return {
      ...common,
      kind: "ship",
      advice: `Send the traffic to ${log.data.configs[chosen].id}.`,
      command: "",
    };
  if (obstacle && obstacle.about !== "thin")
    return { ...common, kind: "fix", ...adviceOn(obstacle, analysis, live, reruns) };
  return {
    ...common,
    kind: "more-examples",
    advice: `${policy.standing ? "Keep serving the policy for now, keep" : "Keep"} logging, and run this again.`,
    command: reruns.again(),
    ...((policy.standing || obstacle) && {
      alternative:
        "For an answer sooner, raise the router's holdout. That is the share of requests that go to a config drawn at random, where they may cost more or get a worse answer.",
    }),
  };
}

function adviceOn(
  obstacle: Obstacle,
  { log, settings }: LiveAnalysis,
  { scored, requests }: Live,
  { again, probability }: Reruns,
): Advice {
  switch (obstacle.about) {
    case "chances":
      return probability === undefined
        ? {
            advice: "If the configs were assigned at random, as in an A/B test, say so.",
            command: again({ probability: "random" }),
            alternative:
              "If a router chose them, log each choice's probability, and name that column with --probability. If the configs ran on the same examples, give those the same ids.",
          }
        : {
            advice: `The log has a column called ${quote(probability)}. If that is the chance that your router gave to the config that it chose, say so:`,
            command: again({ probability }),
          };
    case "direction":
      return {
        advice: "Say which way is better. If a higher score is better, run:",
        command: again({ better: "higher" }),
        alternative: "If lower is better, pass --better lower.",
      };
    case "miscounted":
      return {
        advice: "Log every request with the probability that the router gave, and start a new log.",
        command: "",
      };
    case "rounded":
      return {
        advice: "Save the log again, with every digit of the probabilities that the router gave.",
        command: "",
        alternative:
          "If they are already exact, add the requests that are missing, or run this on a stretch of the log in which every config was up.",
      };
    case "fallback":
      return {
        advice:
          "Log the config that the router chose, even when a fallback answers, and start a new log.",
        command: "",
      };
    case "changed":
      return {
        advice: "Run this on only the requests that came after the change.",
        command: "",
        alternative: "If you log the router's whole record, that is done for you.",
      };
    case "split":
      return {
        advice:
          "Log each request's chance of getting its config, and name that column with --probability. Or run this on a stretch of the log that had one split.",
        command: "",
        alternative: "If the split never changed, put the rows in the order that they were served.",
      };
    case "usage":
      return {
        advice:
          "Check that no requests are missing from the log. Then run this on one row for each user, such as their first request or their total.",
        command: "",
      };
    case "users":
      return {
        advice:
          "Draw the largest users' requests one by one, by leaving out their sticky field, and start a new log.",
        command: "",
        alternative: "To decide for the other users only, leave the largest out of the log.",
      };
    case "feedback":
      return {
        advice:
          "Find out why those requests have no feedback. If they went about as well as the others, leave them out:",
        command: again({ onError: "exclude" }),
        alternative: "If no feedback means a bad result, pass --on-error worst.",
      };
    case "errors":
      // Counting errors against a config would count its missing feedback against it too.
      return 2 * scored > requests
        ? {
            advice: "If the errors are the configs' own fault, count them so.",
            command: again({ onError: "worst" }),
            alternative: "If they are not, pass --on-error exclude.",
          }
        : {
            advice: "If the errors are not the configs' fault, leave them out.",
            command: again({ onError: "exclude" }),
            alternative: 'If they are, log "agent" beside each, in a column called error_cause.',
          };
    default: {
      const { configs } = log.data;
      const id = "config" in obstacle && configs.length > 2 && configs[obstacle.config].id;
      const retired = id ? [...settings.retired, id] : [];
      return {
        advice: `To get an answer, ${USE_HOLDOUT}`,
        command: "",
        ...(id && {
          alternative: `If ${id} is not meant to serve all the traffic, pass --retired ${retired.join()}.`,
        }),
      };
    }
  }
}
