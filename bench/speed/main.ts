// npm run bench [-- fits|sweeps]
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { markdownTable } from "../table.ts";
import { fitBenchmarks } from "./fits.ts";
import { sweepBenchmarks } from "./sweeps.ts";

const dir = mkdtempSync(join(tmpdir(), "bestworst-bench-"));
try {
  console.log(
    `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}`,
  );
  for (const [name, benchmarks] of Object.entries({
    fits: fitBenchmarks,
    sweeps: sweepBenchmarks,
  })) {
    if ((process.argv[2] ?? name) !== name) continue;
    console.log(
      `\n${markdownTable(["Task", "bestworst", "Peer", "Ratio", "Check"], [...benchmarks(dir)])}`,
    );
  }
} finally {
  rmSync(dir, { recursive: true, force: true });
}
