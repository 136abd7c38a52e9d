import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parentPort, Worker } from "node:worker_threads";

/** Hands jobs to one thread a core, each running the module at `url`, which calls `serveJobs`. */
export async function onThreads<Job, Answer>(url: URL, jobs: readonly Job[]): Promise<Answer[]> {
  const answers: Answer[] = [];
  const queue = jobs.entries();
  let done = 0;
  const drain = async (): Promise<void> => {
    const worker = new Worker(url);
    for (const [index, job] of queue) {
      worker.postMessage(job);
      [answers[index]] = await once(worker, "message");
      if (process.stderr.isTTY) process.stderr.write(`\r${++done} of ${jobs.length} `);
    }
    await worker.terminate();
  };
  await Promise.all(Array.from({ length: availableParallelism() }, drain));
  return answers;
}

export function serveJobs<Job, Answer>(work: (job: Job) => Answer): void {
  parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await work(job)));
}
