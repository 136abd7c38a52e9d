// Makes the moves of a search, and then its confirmation, through one caller and so within one budget.

import { Caller, type CallerSettings } from "../calls/caller.ts";
import type { Ending } from "../calls/ending.ts";
import { range } from "../core/column.ts";
import { canonicalJson, omit } from "../core/json.ts";
import type { Stopped } from "../decide/result.ts";
import { DEFAULT_SETTINGS } from "../decide/settings.ts";
import type { Proposer } from "../providers/proposer.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { type Field, nextMove } from "../sampling/race/search.ts";
import { SetWorker } from "../sweep/set-worker.ts";
import { budgetsOf } from "./budgets.ts";
import { planConfirmation } from "./confirmation.ts";
import type { SearchContext } from "./context.ts";
import { SearchHistory } from "./history.ts";
import { DEFAULT_PROPOSALS, type ImproveOptions } from "./options.ts";
import { proposalSentence, trialSentence } from "./proposal-words.ts";
import { propose } from "./propose.ts";
import { identitiesOf, SPLITS } from "./splits.ts";
import { lineageOf, type SearchState } from "./state.ts";
import { trialOf } from "./trials.ts";

/** After so many rejections in a row, the proposer has nothing more to offer. */
const REJECTIONS_TO_STOP = 6;
const MOST_PARTNERS = 4;

export class Search {
  private readonly context: SearchContext;
  private canPayProposer = true;
  private done = 0;
  private leading: readonly string[] = [];
  private readonly announced = new Set<string>();

  constructor(state: SearchState, proposer: Proposer, options: ImproveOptions) {
    const { record, design } = state.context.sweep;
    const identities = identitiesOf(state.loaded);
    const progress: CallerSettings["progress"] = () => ({
      done: this.done,
      total: state.context.sweep.plan.length,
      contenders: this.leading,
    });
    this.context = {
      state,
      proposer,
      options,
      settings: { ...DEFAULT_SETTINGS, ...design.analysis },
      history: new SearchHistory(state.examplesIn(SPLITS.tuning)),
      mustPass: new Set(
        [...state.loaded.examples].flatMap(([id, { example }]) => (example.mustPass ? [id] : [])),
      ),
      identify: (ids) => ids.flatMap((id) => identities.get(id) ?? []),
      caller: new Caller(record, { ...state.loaded.settings, progress }, options),
    };
  }

  /** @param notice What to tell the user before anything is paid for. */
  async run(notice?: string): Promise<Ending & { done: number }> {
    const { state, caller, options } = this.context;
    const ending = await caller.within(async (): Promise<Stopped | undefined> => {
      if (notice) caller.session.notify(notice);
      await caller.batches.collect(state.loaded.judges, options.retryErrors);
      if (!state.progress.finalists && !(await this.finish(state.context.sweep.plan)))
        return undefined;
      while (!state.progress.finalists)
        if (caller.session.stop.stopped || !(await this.move())) return undefined;
      const { baseline, candidate } = state.progress.finalists;
      return candidate === undefined || (await this.confirm(baseline, candidate))
        ? "finished"
        : undefined;
    });
    return { ...ending, done: this.done };
  }

  private async finish(sets: readonly PlannedSet[]): Promise<boolean> {
    const { caller, state } = this.context;
    const [worker, open] = [new SetWorker(state.context, caller), new Set(sets)];
    do
      await caller.each([...open], async (set) => {
        if ((await worker.finish(set)) && open.delete(set)) this.done++;
      });
    while (await caller.batches.flush(state.loaded.judges));
    return open.size === 0;
  }

  private field(): Field {
    const { state, history, settings, mustPass, options } = this.context;
    const { progress } = state;
    const { sweep } = state.context;
    const { configs, judgeMetric, sampling } = sweep.design;
    history.update(sweep);
    const entrants = configs.map(({ levels }) => ({
      lineage: lineageOf(progress, levels[progress.factor]),
      partner: Object.values(omit(levels, [progress.factor])).map(String),
    }));
    const barred = history.barred(
      sweep,
      settings,
      mustPass,
      (config) => entrants[config].lineage.length > 1,
    );
    const shown = new Map(progress.proposals.map((proposal) => [proposal.name, proposal.shown]));
    const isStalled =
      progress.proposals.length >= REJECTIONS_TO_STOP &&
      progress.proposals.slice(-REJECTIONS_TO_STOP).every(({ rejected }) => rejected);
    return {
      entrants,
      barred,
      ran: history.ran,
      seed: sampling.seed,
      isByScore: judgeMetric !== null,
      isPartnered: progress.isPartnered ?? false,
      absent: new Set(range(configs.length).filter((config) => !configs[config].live)),
      blocks: history.blocks(sweep, settings),
      // A level does better than it will on the examples that it was written from.
      precedence: (config, example) =>
        mustPass.has(example)
          ? -1
          : Number(shown.get(configs[config].levels[progress.factor])?.includes(example) ?? false),
      setSize: judgeMetric === null ? sampling.setSize : 2,
      runs:
        [...history.ran.values()].reduce((sum, { size }) => sum + size, 0) -
        (progress.borrowed ?? 0),
      runsLeft: Math.min(
        ...budgetsOf(this.context).flatMap(({ spare, run }) => (run > 0 ? [spare / run] : [])),
      ),
      proposals: progress.proposals.length,
      wasRejected: Boolean(progress.proposals.at(-1)?.rejected),
      mostProposals:
        isStalled || !this.canPayProposer ? 0 : (options.proposals ?? DEFAULT_PROPOSALS),
    };
  }

  /** False if the work has to stop. */
  private async move(): Promise<boolean> {
    const { state } = this.context;
    const { factor, entered } = state.progress;
    const { configs } = state.context.sweep.design;
    const move = nextMove(this.field());
    if ("run" in move) {
      this.leading = [...new Set(move.run.flatMap((set) => set.configs))].map(
        (config) => configs[config].id,
      );
      state.addSets(move.run);
      if (!(await this.finish(move.run))) return false;
      this.announce(move.run);
      return true;
    }
    if ("propose" in move) {
      const outcome = await propose(this.context, move.propose);
      this.canPayProposer = outcome !== "unaffordable";
      return outcome !== "stopped";
    }
    if ("partner" in move) {
      const level = configs[move.partner].levels[factor];
      const known = new Set(configs.map(({ levels }) => canonicalJson(levels)));
      const added = move.with
        .map((config) => ({ ...configs[config].levels, [factor]: level }))
        .filter(
          (levels) =>
            state.allows(levels, lineageOf(state.progress, level)[0]) &&
            !known.has(canonicalJson(levels)) &&
            known.add(canonicalJson(levels)),
        );
      state.change({ isPartnered: true, entered: [...entered, ...added.slice(0, MOST_PARTNERS)] });
    } else state.change({ finalists: move });
    return true;
  }

  /** Tells the user of each proposal that these sets are the first test of. */
  private announce(sets: readonly PlannedSet[]): void {
    const { state, history, settings, caller } = this.context;
    const { factor, proposals } = state.progress;
    const { sweep } = state.context;
    const { configs, settings: written } = sweep.design;
    const tested = sets.flatMap((set) =>
      set.configs.map((config) => configs[config].levels[factor]),
    );
    history.update(sweep);
    for (const [index, { name, parent, value }] of proposals.entries()) {
      if (!tested.includes(name) || this.announced.has(name)) continue;
      this.announced.add(name);
      const parentValue = String(written.factors[factor][parent]);
      const trial = trialOf(sweep.design, history.blocks(sweep, settings), name);
      caller.session.notify(
        `${proposalSentence(index, { parent, parentValue, value })} ${trialSentence(trial)}`,
      );
    }
  }

  private async confirm(baseline: number, candidate: number): Promise<boolean> {
    const { state } = this.context;
    const { configs } = state.context.sweep.design;
    const sets = planConfirmation(this.context, baseline, candidate);
    if (!sets) return false;
    this.leading = [baseline, candidate].map((config) => configs[config].id);
    this.done = state.progress.confirmation?.from ?? 0;
    return this.finish(sets);
  }
}
