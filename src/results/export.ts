import { stringify } from "csv-stringify/sync";
import { BEST, WORST } from "../core/dataset.ts";
import { asText, type Fields, isObject, tryParseJson } from "../core/json.ts";
import { ROLES, type Role } from "../formats/judgment-columns.ts";
import { columnKey, inert, isError } from "../formats/rows.ts";
import type { Database } from "../store/database.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { type Selection, type SweepState, select } from "../sweep/stage.ts";
import { headlineScore } from "./dataset.ts";
import { type JudgedSet, judgedSets } from "./judged-sets.ts";
import { type JudgedRow, noGaps } from "./ran-set.ts";
import { SweepView } from "./sweep.ts";

interface Source {
  readonly number: number;
  readonly set: JudgedSet;
  readonly row: JudgedRow;
  readonly fields: Fields;
}

type Cell = (source: Source) => unknown;

export interface LongCsv {
  /** The roles whose usual column name a factor has taken, with the names that they have instead. */
  readonly renamed: Partial<Record<Role, string>>;
  /** The header, then one piece for each set. */
  readonly pieces: Iterable<{ readonly text: string; readonly rows: number }>;
}

/** A sweep's judgments as a long table, with factor columns, metrics and the examples' fields. */
export function longCsv(
  db: Database,
  sweep: SweepState,
  selection: Selection & { readonly outputs?: boolean },
): LongCsv {
  const { design } = sweep;
  const sweeps = new Sweeps(db);
  const view = new SweepView(sweep, sweep.label, new Results(db, sweep.id));
  const selected = select(sweep.examples, selection);
  const levels = ({ row }: Source): Readonly<Record<string, string>> =>
    design.configs[row.config].levels;

  const columns = new Map<string, Cell>();
  const renamed: LongCsv["renamed"] = {};
  const taken = new Set(design.factors.map(columnKey));
  const add = (wanted: string, prefix: string, cell: Cell): string => {
    let name = wanted;
    while (taken.has(columnKey(name))) name = `${prefix}_${name}`;
    taken.add(columnKey(name));
    columns.set(name, cell);
    return name;
  };
  const addRole = (role: Role, cell: Cell): void => {
    const name = add(ROLES[role][0], "judged", cell);
    if (name !== ROLES[role][0]) renamed[role] = name;
  };
  addRole("example", ({ set }) => set.example);
  addRole("set", ({ number }) => number);
  addRole("config", (source) => design.factors.map((factor) => levels(source)[factor]).join("/"));
  for (const factor of design.factors) columns.set(factor, (source) => levels(source)[factor]);
  if (design.judgeMetric === null) {
    addRole("pick", ({ set, row }) =>
      row.value === BEST
        ? "best"
        : row.value === WORST
          ? "worst"
          : set.tie && row.value === 0
            ? "tie"
            : "",
    );
    addRole("group", ({ row }) => row.position);
    addRole("position", ({ row }) => row.position);
    addRole("length", ({ row }) => row.output.length);
  }
  addRole("score", ({ row }) => headlineScore(design, row));
  addRole("cost", ({ row }) => row.output.cost);
  addRole("latency", ({ row }) => row.output.latencyMs);
  addRole(
    "error",
    ({
      row: {
        output: { error },
      },
    }) => (error === null || isError(error.trim()) ? error : `Failed: ${error}`),
  );
  add("judge", "judged", ({ set }) => set.judge);
  add("reason", "judged", ({ set }) => set.reason);
  if (selection.outputs) add("output", "judged", ({ row }) => view.results.body(row.key).output);
  for (const [name, key] of [
    ["input_tokens", "inputTokens"],
    ["output_tokens", "outputTokens"],
  ]) {
    add(name, "judged", ({ row }) => {
      const usage = tryParseJson(row.output.usage ?? "");
      return isObject(usage) ? (usage[key] ?? usage[name]) : null;
    });
  }
  for (const [index, { name }] of design.metrics.entries())
    add(`metric_${name}`, "judged", ({ row }) => row.scores[index]);
  // No field of an example may pass for a column that `fit` reads.
  for (const name of Object.values(ROLES).flat()) taken.add(columnKey(name));
  const fieldNames = new Set(
    [...selected].flatMap((id) => Object.keys(sweeps.exampleFields(sweep.id, id))),
  );
  for (const name of fieldNames)
    if (name !== "id") add(name, "example", ({ fields }) => fields[name]);

  function* pieces(): Generator<{ text: string; rows: number }> {
    yield { text: csv([[...columns.keys()]]), rows: 0 };
    let number = 0;
    for (const set of judgedSets(view, view.inScope(sweep.plan, selected), noGaps())) {
      const shared = { number: ++number, set, fields: sweeps.exampleFields(sweep.id, set.example) };
      const rows = set.rows.toSorted((a, b) => (a.position ?? 0) - (b.position ?? 0));
      yield {
        text: csv(rows.map((row) => [...columns.values()].map((cell) => cell({ ...shared, row })))),
        rows: rows.length,
      };
    }
  }
  return { renamed, pieces: pieces() };
}

function csv(rows: readonly (readonly unknown[])[]): string {
  const cells = rows.map((row) =>
    row.map((cell) => (typeof cell === "number" ? cell : inert(asText(cell ?? "")))),
  );
  return stringify(cells, { quoted_match: /^\s|\s$|[\r\n]/ });
}
