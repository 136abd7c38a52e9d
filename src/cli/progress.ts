import wrapAnsi from "wrap-ansi";
import type { Progress } from "../calls/controls.ts";
import { printable } from "../core/plain-text.ts";
import { formatCount, listOf, money } from "../core/words.ts";

const BAR_WIDTH = 30;
const REDRAW_MS = { terminal: 100, log: 5000 };
const CLEAR_LINE = "\r\x1b[K";

/** A bar that redraws itself on a terminal, and a plain line now and then anywhere else. */
export class ProgressDisplay {
  private readonly live: boolean;
  private drawnAt: number;
  private latest: Progress | undefined;

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly unit: string,
  ) {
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
    const width = (this.stream.columns || 80) - 1;
    const text = describe(progress, this.unit);
    // An adaptive sweep has no known end to draw a bar towards.
    const length = progress.contenders ? 0 : Math.min(BAR_WIDTH, width - text.length - 1);
    const filled = Math.floor((length * progress.done) / Math.max(1, progress.total));
    const line = length > 0 ? `${"█".repeat(filled)}${"░".repeat(length - filled)} ${text}` : text;
    this.stream.write(
      CLEAR_LINE + wrapAnsi(line, width, { hard: true, wordWrap: false }).split("\n")[0],
    );
  }

  say(message: string): void {
    this.stream.write(`${this.live ? CLEAR_LINE : ""}${printable(message)}\n`);
  }

  end(): void {
    if (!this.latest) return;
    const last = { ...this.latest, waitingOn: undefined, secondsLeft: undefined };
    this.stream.write(`${this.live ? CLEAR_LINE : ""}${describe(last, this.unit)}\n\n`);
  }
}

function describe(progress: Progress, unit: string): string {
  const { done, total, cost, contenders, waitingOn, secondsLeft } = progress;
  const finished = contenders
    ? `${formatCount(done)} ${unit} finished`
    : `${formatCount(done)} of ${formatCount(total)} ${unit} finished`;
  const parts = [
    finished,
    cost > 0 && `, ${money(cost)}`,
    secondsLeft !== undefined && `, about ${roughly(secondsLeft)} left`,
    waitingOn && `; waiting on the rate limit of ${listOf(waitingOn, 3)}`,
    contenders?.length && `; in the running: ${listOf(contenders, 4)}`,
  ];
  return printable(parts.filter(Boolean).join(""));
}

function roughly(seconds: number): string {
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
