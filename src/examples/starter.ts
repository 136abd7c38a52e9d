// What `init --from` takes from traces: a sample of the requests, and production's model and system prompt.

import { READ_AS, type Warning } from "../core/errors.ts";
import type { Example } from "../core/example.ts";
import { seeded } from "../core/random.ts";
import { plural } from "../core/words.ts";
import type { TableSource } from "../formats/table.ts";
import { forEachTrace } from "../formats/traces/read.ts";
import { modelOf } from "../formats/traces/served-model.ts";
import { redacted } from "../providers/secrets.ts";
import { admit } from "./import.ts";
import { type Candidate, mostUsedFirst, setPromptsAside } from "./system-prompts.ts";

export interface Starter {
  /** How many requests the traces hold. */
  readonly requests: number;
  readonly examples: readonly Example[];
  /** The one that answered most of them, as "provider:name". */
  readonly model?: string;
  readonly systemPrompt?: string;
  readonly warnings: readonly Warning[];
}

interface Request extends Candidate {
  readonly model?: string;
  readonly session: unknown;
  readonly hasSteps: boolean;
}

const EXAMPLES = 50;
/** The sample is chosen from so many requests, drawn at random. */
const DRAWN = 2000;
/** Requests that are this alike are one kind of request. It is loosened if there are too few kinds. */
const SIMILARITIES = [0.5, 0.85, 1];

export async function starterFrom(traces: TableSource, encoding?: string): Promise<Starter> {
  const all: Request[] = [];
  const warnings = await forEachTrace(traces, encoding, (trace) => {
    const { fields, system, served = {}, metadata, calls } = trace;
    const named = modelOf(served);
    all.push({
      fields,
      system,
      model: named && `${named.provider}:${named.model}`,
      session: metadata.session,
      hasSteps: calls.length > 1 || [trace.trace ?? []].flat().length > 0,
    });
  });
  const { candidates, prompts, isTemplate } = setPromptsAside(all);
  // A request under another prompt may be for another job altogether.
  const requests = all
    .map((request, at) => ({ ...request, system: undefined, ...candidates[at] }))
    .filter(({ system = prompts[0] }) => isTemplate || system === prompts[0]);
  const [[model] = []] = mostUsedFirst(requests.flatMap((request) => request.model ?? []));
  const withSteps = requests.filter(({ hasSteps }) => hasSteps).length;
  const notes = [
    requests.length < all.length &&
      `The traces have ${prompts.length} system prompts. The design has the commonest, so the ${plural(all.length - requests.length, "request")} under the others are not among its examples.`,
    isTemplate &&
      "The system prompt differs from one request to the next. The design has the part that they share, and each example that is a chat keeps the rest.",
    withSteps > 0 &&
      `Production used tools or several model calls for ${plural(withSteps, "request")}, and this design makes one call with no tools. To test the whole agent, point its runner at your own code.`,
  ].filter((message) => message !== false);
  return redacted({
    requests: all.length,
    examples: variedSample(requests),
    model,
    systemPrompt: prompts[0],
    warnings: [...warnings, ...notes.map((message) => ({ code: READ_AS, message }))],
  });
}

/** A seeded draw without requests that are alike. Each conversation gives one, unless that leaves too few. */
function variedSample(requests: readonly Request[]): readonly Example[] {
  const random = seeded("starter");
  const drawn = requests
    .map((request) => ({ ...request, place: random() }))
    .sort((a, b) => a.place - b.place)
    .slice(0, DRAWN);
  const apart = [...new Map(drawn.map((one) => [one.session ?? one, one])).values()];
  const pool = (apart.length >= EXAMPLES ? apart : drawn).map(({ fields }) => redacted(fields));
  let examples: readonly Example[] = [];
  for (const similarity of SIMILARITIES) {
    const rest = pool.filter(({ id }) => !examples.some((example) => example.id === id));
    if (examples.length < EXAMPLES)
      examples = [
        ...examples,
        ...admit(examples, rest, { similarity, maxPerGroup: EXAMPLES }).added,
      ];
  }
  return examples;
}
