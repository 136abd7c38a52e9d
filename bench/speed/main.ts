// npm run bench [-- fits|peers|files|traces|sweeps|python|queue|limits|deleting|review|viewer|sandbox|router|live]

import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { markdownTable } from "../table.ts";
import { fileBenchmarks } from "./containers.ts";
import { deletingBenchmarks } from "./deleting.ts";
import { fitBenchmarks } from "./fits.ts";
import { limitBenchmarks } from "./limits.ts";
import { liveBenchmarks } from "./live.ts";
import { peerBenchmarks } from "./peers.ts";
import type { Line } from "./process.ts";
import { pythonBenchmarks } from "./python.ts";
import { reviewBenchmarks } from "./review.ts";
import { sandboxBenchmarks } from "./sandbox.ts";
import { queueBenchmarks, routerBenchmarks } from "./services.ts";
import { sweepBenchmarks } from "./sweeps.ts";
import { traceBenchmarks } from "./traces.ts";
import { viewerBenchmarks } from "./viewer.ts";

const dir = mkdtempSync(join(tmpdir(), "bestworst-bench-"));
try {
  console.log(
    `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`,
  );
  for (const [name, benchmarks] of Object.entries({
    fits: fitBenchmarks,
    peers: peerBenchmarks,
    files: fileBenchmarks,
    traces: traceBenchmarks,
    sweeps: sweepBenchmarks,
    python: pythonBenchmarks,
    queue: queueBenchmarks,
    limits: limitBenchmarks,
    deleting: deletingBenchmarks,
    review: reviewBenchmarks,
    viewer: viewerBenchmarks,
    sandbox: sandboxBenchmarks,
    router: routerBenchmarks,
    live: liveBenchmarks,
  })) {
    if ((process.argv[2] ?? name) !== name) continue;
    const lines: Line[] = [];
    for await (const line of benchmarks(dir)) lines.push(line);
    console.log(`\n${markdownTable(["Task", "bestworst", "Peer", "Ratio", "Check"], lines)}`);
  }
} finally {
  rmSync(dir, { recursive: true, force: true });
}
