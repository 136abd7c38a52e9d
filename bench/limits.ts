// The ways in which providers keep a limit of so many requests a minute.

/** Takes a request at a time in milliseconds. It gives 0, or refuses with how long there is to wait. */
export type Limiter = (now: number) => number;

function bucket(perMinute: number, size: number): Limiter {
  let [tokens, filledAt] = [size, 0];
  return (now) => {
    tokens = Math.min(size, tokens + ((now - filledAt) * perMinute) / 60_000);
    filledAt = now;
    if (tokens < 1) return ((1 - tokens) * 60_000) / perMinute;
    tokens--;
    return 0;
  };
}

/** @param startOf When the window opens that a request at this time is counted in. */
function windowed(perMinute: number, ms: number, startOf: (now: number) => number): Limiter {
  let taken: number[] = [];
  return (now) => {
    taken = taken.filter((at) => startOf(at) + ms > now);
    if (taken.length >= (perMinute * ms) / 60_000) return startOf(taken[0]) + ms - now;
    taken.push(now);
    return 0;
  };
}

const sliding = (ms: number) => (perMinute: number) => windowed(perMinute, ms, (now) => now);
const fixed = (ms: number) => (perMinute: number) =>
  windowed(perMinute, ms, (now) => now - (now % ms));

export const LIMITERS: Readonly<Record<string, (perMinute: number) => Limiter>> = {
  "a bucket of one second": (perMinute) => bucket(perMinute, perMinute / 60),
  "a bucket of one minute": (perMinute) => bucket(perMinute, perMinute),
  "any second": sliding(1000),
  "any ten seconds": sliding(10_000),
  "any minute": sliding(60_000),
  "each second": fixed(1000),
  "each ten seconds": fixed(10_000),
  "each minute": fixed(60_000),
};
