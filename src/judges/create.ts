import { InputError } from "../core/errors.ts";
import { digestOfPath, fingerprint } from "../providers/fingerprint.ts";
import { modelKeyIn } from "../providers/model.ts";
import type { Surroundings } from "../providers/surroundings.ts";
import { commandJudge, httpJudge, moduleJudge } from "./external.ts";
import type { Judge } from "./judge.ts";
import { modelJudge } from "./model.ts";
import type { JudgeSettings, PickerSettings } from "./settings.ts";

/** The judges that pick a best and a worst, each with its own name. There are none where a metric or people judge. */
export function createJudges(settings: JudgeSettings, surroundings: Surroundings): Judge[] {
  if (settings.metric !== undefined || settings.human) {
    if (settings.ask !== "ranking") return [];
    throw new InputError(
      "bad-design",
      "Only a model, a module, a program or a server can be asked for a ranking. Remove ask.",
    );
  }
  const ranks = settings.ask === "ranking";
  const judges = (settings.panel ?? [settings]).map((picker) => {
    const judge = baseJudge(picker, surroundings, ranks);
    const watched = [...new Set([...(picker.watch ?? []), ...(settings.watch ?? [])])];
    const extras = [
      picker.version ?? settings.version,
      watched.map((path) => digestOfPath(surroundings.dir, path)),
    ];
    return {
      ...judge,
      name: picker.name ?? judge.name,
      unbounded: settings.maxCallCost === undefined ? judge.unbounded : [],
      fingerprint: fingerprint(judge.fingerprint, extras, ...(ranks ? ["ranking"] : [])),
    };
  });
  if (new Set(judges.map((judge) => judge.fingerprint)).size < judges.length) {
    throw new InputError(
      "duplicate-judge",
      "Two judges on the panel are the same. Remove one, or use passes: 2.",
    );
  }
  const isShared = (name: string): boolean =>
    judges.filter((judge) => judge.name === name).length > 1;
  return judges.map((judge, index) =>
    isShared(judge.name) ? { ...judge, name: `${judge.name} (${index + 1})` } : judge,
  );
}

function baseJudge(picker: PickerSettings, surroundings: Surroundings, ranks: boolean): Judge {
  const { module, command, persistent, http } = picker;
  if (module) return moduleJudge(module, surroundings, ranks);
  if (command) return commandJudge({ command, persistent }, surroundings, ranks);
  if (http) return httpJudge(http, surroundings, ranks);
  return modelJudge(...modelKeyIn(picker), surroundings, ranks);
}
