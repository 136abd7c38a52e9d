import wrapAnsi from "wrap-ansi";
import type { Progress } from "../calls/controls.ts";
import { formatCount, listOf, money } from "../core/words.ts";
import { printable } from "../report/plain-text.ts";

const BAR_WIDTH = 30;
const REDRAW_MS = { terminal: 100, log: 5000 };
const CLEAR_LINE = "\r\x1b[K";

/** A bar that redraws itself on a terminal, and a plain line now and then anywhere else. */
export class ProgressDisplay {
  private readonly stream: NodeJS.WriteStream;
  private readonly unit: string;
  private readonly live: boolean;
  private drawnAt: number;
  private latest: Progress | undefined;

  constructor(stream: NodeJS.WriteStream, unit: string) {
    this.unit = unit;
    this.stream = stream;
    this.live = stream.isTTY && process.env.TERM !== "dumb";
    this.drawnAt = this.live ? Number.NEGATIVE_INFINITY : performance.now();
  }

  update(progress: Progress): void {
    this.latest = progress;
    if (progress.message) this.say(progress.message);
    if (performance.now() - this.drawnAt < REDRAW_MS[this.live ? "terminal" : "log"]) return;
    this.drawnAt = performance.now();
    if (!this.live) {
      this.say(describe(progress, this.unit));
      return;
    }
    const filled = Math.floor((BAR_WIDTH * progress.done) / Math.max(1, progress.total));
    // An adaptive sweep has no known end to draw a bar towards.
    const bar = progress.contenders
      ? ""
      : `${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} `;
    const line = bar + describe(progress, this.unit);
    const width = (this.stream.columns || 80) - 1;
    this.stream.write(
      CLEAR_LINE + wrapAnsi(line, width, { hard: true, wordWrap: false }).split("\n")[0],
    );
  }

  say(message: string): void {
    this.stream.write(`${this.live ? CLEAR_LINE : ""}${printable(message)}\n`);
  }

  end(): void {
    if (this.latest)
      this.stream.write(`${this.live ? CLEAR_LINE : ""}${describe(this.latest, this.unit)}\n\n`);
  }
}

function describe({ done, total, cost, contenders }: Progress, unit: string): string {
  const spent = cost > 0 ? `, ${money(cost)}` : "";
  if (!contenders) return `${formatCount(done)} of ${formatCount(total)} ${unit} finished${spent}`;
  const running = contenders.length > 0 ? `; in the running: ${listOf(contenders, 4)}` : "";
  return printable(`${formatCount(done)} sets finished${spent}${running}`);
}
