// Which warnings a reader is shown, and how those with one remedy are put together.

import type { Warning } from "../core/errors.ts";
import { getOrInsert } from "../core/maps.ts";

/** The warnings with their remedy said once. Each that results has the codes of all that it stands for. */
export function byRemedy(warnings: readonly Warning[]): Warning[] {
  const groups = new Map<string | Warning, Warning[]>();
  for (const warning of warnings)
    getOrInsert(groups, warning.remedy ?? warning, () => []).push(warning);
  return [...groups.values()].map((group) => {
    const [{ remedy = "" }] = group;
    if (group.length === 1) return group[0];
    const facts = group.map(({ message }) => message.slice(0, -remedy.length));
    const codes = new Set(group.map(({ code }) => code));
    return { ...group[0], code: [...codes].join(", "), message: facts.join("") + remedy };
  });
}

export function isHarmless({ effect }: Warning): boolean {
  return effect === "none";
}
