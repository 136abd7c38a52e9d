// What a check asks of git. Every command here only reads: none refreshes the index or moves a ref.

import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { InputError, messageOf } from "../../core/errors.ts";
import { quote } from "../../core/words.ts";
import { digestOfPath, fingerprint } from "../../providers/fingerprint.ts";
import { runTool } from "../../providers/subprocess.ts";
import { isFile, isInstalled } from "../../providers/user-code/imports/files.ts";

export interface TreeState {
  /** Changes with the commit that is checked out, and with any edit to a file that git does not ignore. */
  readonly fingerprint: string;
  /** The id of that commit's tree, if no file is edited or new. */
  readonly cleanTree?: string;
}

export class Repository {
  /** @param root The top of the working tree, with no links in its path. */
  private constructor(readonly root: string) {}

  /** Undefined if the folder is in none, or git is not installed. */
  static async around(dir: string): Promise<Repository | undefined> {
    return runTool(["git", "rev-parse", "--show-toplevel"], { cwd: dir }).then(
      (root) => new Repository(resolve(root)),
      () => undefined,
    );
  }

  private git(words: readonly string[], env = process.env): Promise<string> {
    return runTool(["git", ...words], { cwd: this.root, env });
  }

  /** Undefined where git answers by failing. */
  private ask(...words: readonly string[]): Promise<string | undefined> {
    return this.git(words).catch(() => undefined);
  }

  private async list(...words: readonly string[]): Promise<string[]> {
    return (await this.git(words)).split("\0").filter(Boolean);
  }

  private async isShallow(): Promise<boolean> {
    return (await this.ask("rev-parse", "--is-shallow-repository")) === "true";
  }

  private resolve(name: string): Promise<string | undefined> {
    return this.ask("rev-parse", "--verify", "--quiet", "--end-of-options", name);
  }

  /** @throws InputError if the repository has no such commit. */
  async commitOf(ref: string): Promise<{ commit: string; tree: string }> {
    const commit = await this.resolve(`${ref}^{commit}`);
    if (commit) return { commit, tree: await this.git(["rev-parse", `${commit}^{tree}`]) };
    let remedy = "Name a branch, a tag or a commit that this clone has, or fetch it first.";
    if (await this.resolve(`origin/${ref}^{commit}`))
      remedy = `Did you mean ${quote(`origin/${ref}`)}?`;
    else if (await this.isShallow())
      remedy =
        "This clone is shallow. Fetch that commit first, or give actions/checkout a larger fetch-depth.";
    throw new InputError(
      "unknown-ref",
      `--base names ${quote(ref)}, which is no commit here. ${remedy}`,
    );
  }

  /** Whether a commit has changes that the working tree's lacks. A shallow clone cannot tell. */
  async isAhead(commit: string): Promise<boolean> {
    const isAncestor =
      (await this.ask("merge-base", "--is-ancestor", commit, "HEAD")) !== undefined;
    return !isAncestor && !(await this.isShallow());
  }

  /**
   * Undefined if git sees nothing of `dir`, because it ignores that or has no commit yet.
   * @param written The files that the check itself writes, which are no part of a change.
   */
  async state(dir: string, written: readonly string[]): Promise<TreeState | undefined> {
    const inside = written
      .map((path) => relative(this.root, resolve(path)))
      .filter((path) => !path.startsWith(".."));
    const others = [
      ":(exclude,glob)**/.bestworst/**",
      ...inside.map((path) => `:(exclude,literal)${path}`),
    ];
    const commit = await this.resolve("HEAD");
    if (!commit || (await this.ask("check-ignore", "--", dir))) return undefined;
    const [edits, added, tree] = await Promise.all([
      this.git(["diff-index", "-p", "--full-index", commit, "--", ...others]),
      this.list("ls-files", "-z", "--others", "--exclude-standard", "--", ".", ...others),
      this.resolve(`${commit}^{tree}`),
    ]);
    // The store has files beside it, whose names start with its own.
    const news = added.filter((path) => !inside.some((own) => path.startsWith(own)));
    const contents = news
      .filter((path) => !isInstalled(join(this.root, path)) && isFile(join(this.root, path)))
      .map((path) => [path, digestOfPath(this.root, path)]);
    const isClean = edits === "" && news.length === 0;
    return {
      fingerprint: fingerprint(commit, edits, contents),
      cleanTree: isClean ? tree : undefined,
    };
  }

  /** The tracked files that may differ from a commit's, each with the path that it had there. */
  async changesSince(commit: string): Promise<Map<string, string>> {
    const fields = await this.list("diff-index", "-z", "-M", "--name-status", commit, "--");
    const changes = new Map<string, string>();
    for (let at = 0; at < fields.length; ) {
      const paths = fields[at].startsWith("R") ? 2 : 1;
      changes.set(fields[at + paths], fields[at + 1]);
      at += paths + 1;
    }
    return changes;
  }

  /** A folder that holds nothing tracked is one entry, which ends in a slash. */
  untracked(which: "ignored" | "new"): Promise<string[]> {
    const only = which === "ignored" ? ["--ignored"] : [];
    return this.list("ls-files", "-z", "--others", "--directory", "--exclude-standard", ...only);
  }

  /** A commit's text files that hold this text. */
  async filesWith(text: string, commit: string): Promise<string[]> {
    const found = await this.ask("grep", "-z", "-l", "-I", "-F", "-e", text, commit, "--");
    return (found?.split("\0") ?? []).filter(Boolean).map((name) => name.slice(commit.length + 1));
  }

  /** Writes a commit's files into a folder, through an index of its own. */
  async copyOut(commit: string, folder: string): Promise<void> {
    const index = `${folder}.index`;
    const env = { ...process.env, GIT_INDEX_FILE: index };
    const plain = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
    mkdirSync(folder, { recursive: true });
    try {
      await this.git([...plain, "read-tree", commit], env);
      await this.git([...plain, "checkout-index", "--all", `--prefix=${folder}/`], env);
    } catch (error) {
      const message = `git could not copy out commit ${commit} of ${this.root}: ${messageOf(error)}\nFetch it in full, and run the check again.`;
      throw new InputError("unknown-ref", message);
    } finally {
      rmSync(index, { force: true });
    }
    if (!existsSync(join(folder, ".gitmodules"))) return;
    for (const entry of await this.list("ls-tree", "-r", "-d", "-z", commit)) {
      const [, inner, path] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
      if (inner && existsSync(join(this.root, path, ".git")))
        await new Repository(join(this.root, path)).copyOut(inner, join(folder, path));
    }
  }
}
