import { range } from "../core/column.ts";
import { LIMITS } from "../core/limits.ts";
import { listOf, plural } from "../core/words.ts";
import type { Evidence } from "./evidence.ts";
import { MIN_EXAMPLES } from "./settings.ts";
import type { EvidenceWarning } from "./withholding.ts";

export function warningsAbout(evidence: Evidence): EvidenceWarning[] {
  return [...aboutSize(evidence), ...aboutCoverage(evidence), ...evidence.estimates.warnings];
}

function* aboutSize({ data, counts, settings }: Evidence): Generator<EvidenceWarning> {
  if (counts.examples < MIN_EXAMPLES && data.configs.length > 1) {
    const have = plural(counts.examples, "example");
    yield {
      code: "few-examples",
      message:
        `Errors from ${have} are too rough to deploy or prune on. That takes at least ` +
        `${MIN_EXAMPLES} different examples; more judgments of the same ones do not count.`,
      withhold: `it takes ${MIN_EXAMPLES} examples to deploy or prune, and this has ${counts.examples}`,
    };
  }
  if (data.configs.length > LIMITS.denseConfigs) {
    yield {
      code: "approximate-errors",
      message:
        `With more than ${LIMITS.denseConfigs} configs, errors are approximate and can be too ` +
        "small, so there is no deploy, prune or factorial fit. For those, fit a shortlist.",
      withhold: `errors are only approximate above ${LIMITS.denseConfigs} configs`,
    };
  }
  if (settings.errors === "model" && counts.judgments > counts.examples) {
    yield {
      code: "unclustered-errors",
      message:
        "--errors model counts several judgments of one example as independent, which can make " +
        "the intervals too narrow and void the stated confidence.",
    };
  }
}

function* aboutCoverage({ data, compared, retired }: Evidence): Generator<EvidenceWarning> {
  const names = (configs: readonly number[], limit?: number): string =>
    listOf(
      configs.map((i) => data.configs[i].id),
      limit,
    );
  if (compared.length > 1) {
    const groups = listOf(compared.map((group) => `{${names(group, 4)}}`));
    yield {
      code: "disconnected",
      message:
        `The configs form ${compared.length} groups that were never compared with each other: ` +
        `${groups}. Utilities compare only within a group. Add sets that mix the groups.`,
    };
  }
  const covered = new Set(compared.flat());
  const outside = range(data.configs.length).filter((i) => !covered.has(i) && !retired.has(i));
  if (outside.length > 0 && compared.length > 0) {
    yield {
      code: "not-compared",
      message: `No verdict covers what was never compared with anything: ${names(outside)}.`,
    };
  }
}
