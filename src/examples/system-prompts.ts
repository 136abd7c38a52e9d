// Production's system prompt must not stay in an example, where it would be added to every prompt under test.

import type { Fields } from "../core/json.ts";
import { readChat } from "../core/read-message.ts";
import { isSystem, systemIn } from "../formats/traces/content.ts";

/** An example to be, and the system prompt that production answered it under, if its chat does not hold that. */
export interface Candidate {
  readonly fields: Fields;
  readonly system?: string;
}

export interface SetAside {
  /** In their order. `system` is the prompt that was taken out. */
  readonly candidates: readonly Candidate[];
  /** The different prompts, the most used first. */
  readonly prompts: readonly string[];
  /** Whether the prompt is filled in for each request, so that each example has kept its own part. */
  readonly isTemplate: boolean;
}

/** Fewer different prompts than this are versions, however few requests each has. */
const LEAST_FILLED_IN = 5;

export function mostUsedFirst<Item>(items: readonly Item[]): [item: Item, count: number][] {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a);
}

function sentencesOf(text: string): string[] {
  return text.split(/(?<=\n|[.!?] )/);
}

/**
 * Takes the system prompts out of the chats. Where most requests have a prompt of their own, it holds such things
 * as retrieved documents. The sentences that most of them share are then the prompt, and the rest stay.
 */
export function setPromptsAside(given: readonly Candidate[]): SetAside {
  const chats = given.map(({ fields }) => readChat(fields.input));
  const whole = given.map(({ system }, at) => systemIn(chats[at] ?? []) ?? system);
  const used = whole.filter((system) => system !== undefined);
  const distinct = new Set(used).size;
  const isTemplate = distinct >= LEAST_FILLED_IN && 2 * distinct > used.length;
  const sentences = isTemplate
    ? used.flatMap((system) => [...new Set(sentencesOf(system).map((one) => one.trim()))])
    : [];
  const shared = new Set(
    mostUsedFirst(sentences).flatMap(([one, count]) => (2 * count > used.length ? [one] : [])),
  );
  const candidates = given.map(({ fields }, at): Candidate => {
    const [chat, system] = [chats[at], whole[at]];
    if (system === undefined) return { fields };
    const part = (isShared: boolean): string =>
      sentencesOf(system)
        .filter((one) => shared.has(one.trim()) === isShared)
        .join("")
        .trim();
    const [prompt, own] = isTemplate ? [part(true), part(false)] : [system, ""];
    const turns = [fields.input].flat().filter((_, place) => chat && !isSystem(chat[place]));
    const input = [...(own ? [{ role: "system", content: own }] : []), ...turns];
    return { fields: chat ? { ...fields, input } : fields, system: prompt || undefined };
  });
  const prompts = mostUsedFirst(candidates.flatMap(({ system }) => system ?? []));
  return { candidates, prompts: prompts.map(([prompt]) => prompt), isTemplate };
}
