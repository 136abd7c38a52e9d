// The public library. Whatever is exported here keeps working in every later release.

export { type AddExamplesOptions, addExamples } from "./app/add-examples.ts";
export { assertNoRegression, compare } from "./app/compare.ts";
export type { CompareOptions } from "./app/compare-options.ts";
export type { ExamplesAdded } from "./app/examples-file.ts";
export { type Exported, type ExportOptions, exportJudgments } from "./app/export.ts";
export { type FitOptions, fit } from "./app/fit.ts";
export { type History, type HistoryOptions, history } from "./app/history.ts";
export { type Initialised, init } from "./app/init.ts";
export { type Monitored, type MonitorOptions, monitor } from "./app/monitor.ts";
export { type PlanOptions, plan } from "./app/plan.ts";
export { type ReportOptions, report } from "./app/report.ts";
export { type RouteOptions, route } from "./app/route.ts";
export { type RunOptions, run } from "./app/run.ts";
export { type SynthesizeOptions, synthesizeExamples } from "./app/synthesize.ts";
export { type WorkerOptions, worker } from "./app/worker.ts";
export { InputError, type Warning } from "./core/errors.ts";
export type { Example } from "./core/example.ts";
export type { ConfigResult, Decision, Result, TermResult, Verdict } from "./decide/result.ts";
export type { GateResult } from "./gate/result.ts";
export type { JudgeFunction } from "./judges/judge.ts";
export type { MetricFunction } from "./metrics/metric.ts";
export { formatReport } from "./report/terminal.ts";
export type { Routing } from "./routing/result.ts";
export type { RunnerFunction } from "./runners/runner.ts";
export type { Design } from "./spec/schema.ts";
export type { Progress } from "./sweep/execute.ts";
export type { Plan } from "./sweep/forecast.ts";
