import { badOption, InputError } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { readWholeText } from "../formats/text.ts";
import { publish } from "../report/publish.ts";
import { analyseSweep } from "../results/analyse.ts";
import { aboutChanges, findSweep } from "../results/find.ts";
import { disputesIn } from "../review/disputes.ts";
import {
  checkPicks,
  importPicks,
  importSentence,
  packetHtml,
  packetItems,
  readPicks,
} from "../review/packet.ts";
import { hasVotes, PICKS_FILE, publishDispute, type Reviewed } from "../review/status.ts";
import type { Design } from "../spec/schema.ts";
import { commandOn } from "./command.ts";
import { formatOf, writeFile } from "./files.ts";
import { type ReviewOptions, reviewOptions } from "./options.ts";
import { attachmentsOf, withProject } from "./project.ts";

const DEFAULT_SETS = 40;

/**
 * Takes in colleagues' picks, writes a packet of sets for them, and says where their verdict stands.
 * @throws InputError If some picks are of outputs that have changed. The others are stored first.
 */
export async function review(
  design: string | Design,
  options: ReviewOptions = {},
): Promise<Reviewed> {
  checkOptions(reviewOptions, options);
  const { out, sets = DEFAULT_SETS } = options;
  if (out !== undefined) formatOf(out, ["html"], []);
  else if (options.sets !== undefined)
    throw badOption("--sets is the size of a packet. Name its file with --out.");
  const files = await Promise.all(
    [options.import ?? []]
      .flat()
      .map(async (file) => ({ file, picks: readPicks(await readWholeText(file), file) })),
  );
  return withProject(design, options, (project) => {
    const { store, current } = project;
    const label =
      options.label ?? files.find(({ picks }) => picks.name === store.name)?.picks.label;
    const sweep = findSweep(store, label);
    for (const { file, picks } of files) checkPicks(sweep, picks, file);
    const imports = files.map(({ file, picks }) =>
      store.atomically(() => importPicks(sweep, picks, file)),
    );
    const stored = imports
      .map(
        ({ imported, refusal }) => `${importSentence(imported)}${refusal ? ` ${refusal}` : ""}\n`,
      )
      .join("");
    if (imports.some(({ refusal }) => refusal))
      throw new InputError("stale-packet", `${stored}Write a new packet for the rest.`);

    return store.consistently(() => {
      const items = out === undefined ? [] : packetItems(sweep, sets, out);
      if (out !== undefined) {
        if (items.length === 0)
          throw new InputError(
            "nothing-to-review",
            `${stored}Nothing is waiting for review, so no packet was written. Add examples, and run the sweep again.`,
          );
        if (current instanceof InputError) throw current;
        writeFile(
          out,
          packetHtml(sweep, items, (example) => attachmentsOf(project, sweep, example)),
        );
      }
      const { analysis } = analyseSweep(sweep, { ...options, design }, { basis: "people" });
      const result = publish(analysis);
      const place = { store: options.store, encoding: options.encoding };
      const command = commandOn(design, place)("review", { import: PICKS_FILE });
      return {
        schemaVersion: 1,
        imported: imports.map(({ imported }) => imported),
        result,
        packet: out === undefined ? null : { file: out, sets: items.length, command },
        disputes: disputesIn(sweep).map((dispute) => publishDispute(sweep, dispute)),
        warnings: [
          ...aboutChanges(sweep, current),
          ...result.warnings.filter(({ code }) => hasVotes(result) || code === "stale-reviews"),
        ],
      };
    });
  });
}
