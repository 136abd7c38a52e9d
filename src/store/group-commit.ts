import type { Database } from "./database.ts";

/** Lets writes that fall due at one moment share a commit, which costs more than any of them. */
export class GroupCommit {
  private readonly db: Database;
  /** Each does its write, and returns the way to say that it was committed. */
  private readonly due: { write: () => () => void; fail: (error: unknown) => void }[] = [];

  constructor(db: Database) {
    this.db = db;
  }

  /**
   * Resolves once `work` is committed, which is before any timer, signal or I/O is handled.
   * `work` runs again if another write made its first commit fail.
   */
  add<T>(work: () => T): Promise<T> {
    return new Promise((done, fail) => {
      const write = (): (() => void) => {
        const result = work();
        return () => done(result);
      };
      if (this.due.push({ write, fail }) === 1)
        queueMicrotask(() => this.commit(this.due.splice(0)));
    });
  }

  private commit(group: GroupCommit["due"]): void {
    try {
      for (const confirm of this.db.atomically(() => group.map(({ write }) => write()))) confirm();
    } catch (error) {
      if (group.length === 1) group[0].fail(error);
      else for (const alone of group) this.commit([alone]);
    }
  }
}
