import { formatCount, listOf, plural } from "../core/words.ts";
import type { Caution } from "../decide/cautions.ts";
import type { Reading } from "./reading.ts";

/** A config may lack scores in this much more of its rows than the fullest config does. */
const EXCESS = 1 / 4;

/**
 * Counts the rows of each config that give no score. Blanks spread evenly are cells that were not
 * run. Blanks that fall on one config may be its worst runs, so the rest cannot stand for it.
 */
export class BlankScores {
  private readonly counts: { rows: number; usable: number }[] = [];
  private blanks = 0;

  /** Notes a row, which lacks a score until it has been read. */
  see(config: number): void {
    this.counts[config] ??= { rows: 0, usable: 0 };
    this.counts[config].rows++;
  }

  read(config: number, isBlank: boolean): void {
    if (isBlank) this.blanks++;
    else this.counts[config].usable++;
  }

  *cautions(reading: Reading): Generator<Caution> {
    if (this.blanks > 0) {
      const message = `Left out ${plural(this.blanks, "row")} with neither a score nor an error.`;
      yield { code: "blank-scores", message };
    }
    const configs = this.counts.flatMap(({ rows, usable }, config) =>
      reading.dropped.has(config) ? [] : [{ id: reading.idOf(config), rows, usable }],
    );
    const fullest = configs.reduce((top, { rows, usable }) => Math.max(top, usable / rows), 0);
    const thin = configs.filter(({ rows, usable }) => usable / rows < fullest - EXCESS);
    if (thin.length === 0) return;
    const tallies = thin.map(
      ({ id, rows, usable }) => `${id} (${formatCount(rows - usable)} of ${plural(rows, "row")})`,
    );
    yield {
      code: "too-few-votes",
      message:
        `Far more scores are missing for ${listOf(tallies)} than for the others, and those may be ` +
        "the worst runs. Mark failed runs in an error column, remove the rows of runs that were " +
        "never made, or pass --drop.",
      withhold: `too many scores of ${listOf(thin.map(({ id }) => id))} are missing`,
    };
  }
}
