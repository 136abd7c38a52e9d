import type { Prices } from "./prices.ts";

/** What a call may use while it runs. */
export interface CallContext {
  /** Fires at the timeout, and when the sweep is abandoned. */
  readonly signal: AbortSignal;
  /** Records dollars as soon as they are spent. Never calling it leaves the cost unknown. */
  readonly charge: (dollars: number) => void;
}

/** A piece of work that may cost money. After a transient error, `invoke` is called again. */
export interface Call<T> {
  /** In dollars, where they can be known beforehand: what to reserve, and what to expect. */
  readonly estimate?: { readonly most: number; readonly typical: number };
  readonly invoke: (context: CallContext) => Promise<T>;
}

/** What runners, judges and metrics have in common. Making one calls and loads nothing. */
export interface Plugin {
  /** Changes whenever its answers might. */
  readonly fingerprint: string;
  /** Digests, by path, of files that it seems to load and that the fingerprint may not cover. */
  readonly imports?: Readonly<Record<string, string>>;
  /** Models that it calls and that have no price. */
  readonly unpriced?: readonly string[];
  /** Loads code and checks keys, so that a fault in either shows before anything is paid for. */
  readonly open?: () => Promise<unknown>;
}

/** What a plug-in is made with, beside its own settings. */
export interface Surroundings {
  /** The folder that the design's paths are relative to. */
  readonly dir: string;
  readonly prices: Prices;
}
