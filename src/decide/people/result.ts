/** What people's votes say of the judge's choice. */
export interface JudgeCheck {
  /**
   * `confirmed`: they show it within the margin of every rival. `overruled`: they show it worse than one by more
   * than the margin, or deploy another and prune it. `open`: neither yet. `unchecked`: there are no votes.
   */
  readonly status: "unchecked" | "open" | "confirmed" | "overruled";
  /** The config that the judge deploys, or else its best bet. */
  readonly choice: string | null;
  readonly votes: number;
  /** About how many more directed votes people's verdict will take. Null while that cannot be told. */
  readonly votesLeft: number | null;
  /** People's leader. */
  readonly against: string | null;
  /** For each other config: its lead over that one by the judge, less its lead by people, in net preference. */
  readonly flattery: readonly {
    readonly id: string;
    readonly estimate: number;
    readonly lower: number;
    readonly upper: number;
  }[];
}
