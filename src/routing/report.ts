import { abbreviate, money, percent, plural, quote } from "../core/words.ts";
import {
  type Block,
  column,
  type Document,
  note,
  numbers,
  otherWarnings,
  stepBlock,
  summaryBlocks,
  type Table,
  warningBlocks,
  withContent,
} from "../report/document.ts";
import { segmentBlocks } from "../report/segments.ts";
import { formatsOf } from "../report/units.ts";
import { segmentName } from "../report/words/findings.ts";
import type { Routing } from "./result.ts";
import { exactly, winsAt } from "./words.ts";

/** @param details Whether to add what other budgets would buy, and how the segments differ. */

export function routingOutline(routing: Routing, details = false): Document {
  const { policy, segments, warnings, text } = routing;
  const samples = (text?.traffic ?? []).flatMap((config) =>
    config.samples.map((sample) => ({ id: config.id, ...sample })),
  );
  const sampleColumns = [
    column("Config", samples, ({ id }) => id),
    column("Request", samples, ({ text, example }) => abbreviate(text || `Example ${example}`, 72)),
  ];
  return {
    title: "Routing",
    sections: withContent([
      {
        blocks: [
          ...summaryBlocks(routing),
          note(basisSentence(routing)),
          ...warningBlocks(otherWarnings(warnings, routing.dependsOn)),
        ],
      },
      {
        heading: "Where requests go",
        blocks: routing.routed
          ? [...(text ? [note(aboutModel(text.field))] : []), tableOf(routing)]
          : [],
      },
      {
        heading: "Some requests that go each way",
        blocks: samples.length > 0 ? [{ columns: sampleColumns }] : [],
      },
      { heading: "What each budget would buy", blocks: details ? curveBlocks(routing) : [] },
      {
        heading: "Segments",
        blocks: details && policy.segment.length > 0 ? segmentBlocks(segments, routing) : [],
      },
      { blocks: [stepBlock(routing.nextStep)] },
    ]),
  };
}

function aboutModel(field: string): string {
  return `The policy is a small model that reads the text in each request's ${quote(field)}, and picks a config. It is stored in the policy's file, which your service loads with createRouter, and it calls no LLM.`;
}

function basisSentence({ basis, gain, scoreGain }: Routing): string {
  const noun = basis.isLog ? "logged request" : "example";
  const scored = basis.score === null ? "" : `, scored by ${quote(basis.score)}`;
  const tested =
    gain || scoreGain ? ` The figures come from ${noun}s that the policy was not learnt from.` : "";
  return `This rests on ${plural(basis.examples, noun)}${scored}.${tested}`;
}

function tableOf({ policy, text }: Routing): Table {
  if (text && text.traffic.length > 0)
    return {
      columns: [
        column("Config", text.traffic, ({ id }) => id),
        ...numbers("Traffic", text.traffic, ({ share }) => share, percent),
      ],
    };
  const routes = [
    // The default comes first, so that a long list cannot push it out of sight.
    { ...policy.default, name: "(any other)", share: null },
    ...policy.routes.map((route) => ({ ...route, name: segmentName(route.when) })),
  ];
  return {
    columns: [
      column(policy.segment.join(", ") || "Requests", routes, ({ name }) => name),
      ...numbers("Traffic", routes, ({ share }) => share, percent),
      column("Config", routes, ({ config }) => config),
      ...numbers(
        "Cost",
        routes,
        ({ config, estimates }) => estimates.find(({ id }) => id === config)?.meanCost,
        money,
      ),
      column("If it is down", routes, ({ fallbacks: [first = "no fallback"] }) => first),
    ],
  };
}

function curveBlocks(routing: Routing): Block[] {
  const { curve, single, routed, passFail, mixing, confidence } = routing;
  if (curve.length < 2) return [];
  const formats = formatsOf(routing);
  const isByWins = routing.by === "wins";
  const gap = isByWins ? (lead: number): string => percent(winsAt(lead)) : formats.gap;
  const rows = curve.flatMap(({ meanCost: x, budget, isPolicy, lead, ...point }) => {
    const gain = point.scoreGain ?? point.gain;
    const name = `${exactly(budget)}${isPolicy && routed ? " (the policy)" : ""}`;
    return gain
      ? { ...gain, name, x, isPolicy, shift: (lead ?? gain.estimate) - gain.estimate }
      : [];
  });
  const points = rows.map(({ name, x, lower, estimate, upper, shift }) => ({
    name,
    x,
    low: lower + shift,
    mid: estimate + shift,
    high: upper + shift,
  }));
  const base = mixing.at(0)?.id ?? single.id;
  const rival = mixing.length > 0 ? "choosing at random for the same cost" : `${single.id} alone`;
  const figure = isByWins ? "Win rate against" : `Gain${passFail ? " in points" : ""} over`;
  const ends = mixing.map(({ meanCost, lead }) => [meanCost, lead] as const);
  const chart = {
    caption:
      ends.length > 1
        ? "Routing helps by as much as a dot is above the line for choosing at random."
        : "Each dot is named by its budget.",
    x: { title: "Mean cost", format: money },
    y: { title: `${figure} ${base}`, format: isByWins ? gap : formats.gapTick },
    points,
    frontier: points.map(({ name }) => name),
    chosen: rows.find(({ isPolicy }) => isPolicy)?.name,
    reference: ends.length > 1 ? { name: "choosing at random", ends } : undefined,
  };
  const cells = rows.map(
    ({ estimate, lower, upper }) => `${gap(estimate)} (${gap(lower)} to ${gap(upper)})`,
  );
  return [
    { charts: [chart] },
    {
      columns: [
        column("Budget", rows, ({ name }) => name),
        ...numbers("Mean cost", rows, ({ x }) => x, money),
        { title: `${figure} ${rival}`, cells },
      ],
    },
    note(
      `Each row is the best policy within a budget, with a ${percent(confidence)} interval. Pass a budget as --max-mean-cost to get its policy.`,
    ),
  ];
}
