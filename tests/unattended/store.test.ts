import { spawnSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { fit } from "../../src/index.ts";
import { MIGRATIONS } from "../../src/store/schema.ts";
import { folder } from "../helpers/files.ts";
import { bench, findings, quality, query } from "../helpers/sweeps.ts";

test("a store that is busy for longer than the timeout delays the writes, and fails no call", async () => {
  const sweep = bench({ runnerOptions: { timeoutMs: 1000 } });
  sweep.agent = async (input) => {
    if (sweep.runs.length === 20) {
      const other = new Sqlite(sweep.store).exec("BEGIN IMMEDIATE");
      // This timer fires only if the sweep leaves the event loop free while it waits.
      setTimeout(() => other.close(), 1500);
    }
    await new Promise((wake) => setTimeout(wake, 2));
    return quality(input);
  };
  expect(findings(await sweep.run())).toEqual(findings(await bench().run()));
  expect(sweep.runs).toHaveLength(24 * 5);
});

const V1 = "tests/released/v1";
function released() {
  const store = folder().path("store.db");
  copyFileSync(`${V1}/store.db`, store);
  return store;
}
const contentsOf = (store) =>
  query(store, "SELECT name FROM sqlite_schema WHERE type = 'table'").map(({ name }) =>
    query(store, `SELECT * FROM ${name} ORDER BY rowid`),
  );
const versionOf = (store) => query(store, "PRAGMA user_version")[0].user_version;

test("a migration that is killed half-way leaves the released store whole, and is done again", async () => {
  const store = released();
  const before = contentsOf(store);
  const { signal } = spawnSync(process.execPath, [
    ...["--input-type=module", "--eval"],
    `import Sqlite from "better-sqlite3";
    import { Database } from "./dist/store/database.js";
    const { exec } = Sqlite.prototype;
    Sqlite.prototype.exec = function (sql) {
      this.pragma("cache_size = 1");
      exec.call(this, sql.split(";").slice(0, 3).join(";"));
      process.kill(process.pid, "SIGKILL");
    };
    new Database(${JSON.stringify(store)});`,
  ]);
  expect([signal, versionOf(store), contentsOf(store)]).toEqual(["SIGKILL", 1, before]);
  await fit(`${V1}/modules.yaml`, { store });
  expect([versionOf(store), contentsOf(store)]).toMatchObject([MIGRATIONS.length, before]);
});

test("deleting a label searches each table by an index", async () => {
  const store = released();
  await fit(`${V1}/modules.yaml`, { store });
  const steps = query(store, "EXPLAIN QUERY PLAN DELETE FROM sweeps WHERE id = 1");
  expect(steps.length).toBeGreaterThan(9);
  expect(steps.filter(({ detail }) => !detail.startsWith("SEARCH"))).toEqual([]);
});
