// A page never shows one thing under another's name, never cuts a list in silence, and never claims what was not tested.
import { readFileSync } from "node:fs";
import { parseHTML } from "linkedom";
import { describe, expect, test } from "vitest";
import { compare, history, monitor, report, route, run } from "../../src/index.ts";
import { toHtml } from "../../src/report/page/html.ts";
import { typed } from "../../src/report/page/markup.ts";
import { file, folder } from "../helpers/files.ts";
import { games, range, warning } from "../helpers/results.ts";
import { bench, byNumber, examplesOf, quality } from "../helpers/sweeps.ts";
import { mainAt, serve } from "../helpers/viewer.ts";

async function served(settings, plugins) {
  const sweep = bench(
    { examples: examplesOf(4), factors: { size: ["small", "large"] }, ...settings },
    plugins,
  );
  const result = await sweep.run();
  return { sweep, result, url: await serve(sweep.design, { store: sweep.store }) };
}
const documentAt = async (url) => parseHTML(await (await fetch(url)).text()).document;
async function written(command, ending = "html") {
  const out = folder().path(`page.${ending}`);
  await command(out);
  return readFileSync(out, "utf8");
}

test("an old label never shows a new attachment, and a run of an edited design is no change", async () => {
  const design = (levels) =>
    `factors: { x: [${levels}] }\nexamples: [{ id: a, attachments: a.png }]\nrunner: { command: [echo, '{"output": 1}'] }\njudge: { metric: length }`;
  const { path, write } = folder({ "design.yaml": design("1, 2"), "a.png": "old" });
  await run(path("design.yaml"), { label: "old", trials: 0 });
  const url = await serve(path("design.yaml"));
  write("a.png", "new");
  write("design.yaml", design("1, 2, 3"));
  await run(path("design.yaml"), { label: "new", trials: 0 });
  const attachment = (label) => fetch(`${url}attachment?example=a&index=0&label=${label}`);
  expect([(await attachment("old")).status, await (await attachment("new")).text()]).toEqual([
    404,
    "new",
  ]);
  expect(await mainAt(`${url}sets/1?label=old`)).toContain("The attachment is not shown");
  expect(await mainAt(url)).not.toContain("files have changed");
  expect(await mainAt(`${url}example?id=a&label=new&against=old&right=2`)).toMatch(
    /2 \(old\).*2 \(new\)/,
  );
});

test("a sweep that stopped says so first", async () => {
  const { sweep, url } = await served({ budget: { maxRuns: 4 } });
  expect(await mainAt(url)).toMatch(
    /^ ?Stopped at its budget: 2 of 4 comparisons done, in 4 runs.*So far:/,
  );
  sweep.rows("UPDATE sweeps SET stopped = 'unfinished' RETURNING 1");
  expect(await mainAt(url)).toMatch(/^ ?Not finished, and not running/);
});

test("a set says what happened to it, and a long error keeps both ends", async () => {
  const agent = (input) =>
    input.example.id === "e0" || (input.example.id === "e1" && input.config.size === "small")
      ? { error: `Traceback ${"x ".repeat(1500)} the cause` }
      : quality(input);
  const picker = (input) => (input.example.id === "e2" ? { best: "?" } : byNumber(input));
  const metrics = {
    style: { type: "module", module: () => ({ score: 0, reason: "It rambles." }) },
  };
  const { url } = await served({ metrics, examples: examplesOf(12) }, { agent, picker });
  expect(await mainAt(`${url}sets/1`)).toMatch(/Every run failed.*Traceback.*the cause/);
  expect(await mainAt(`${url}sets/2`)).toContain("Every run but one failed");
  expect(await mainAt(`${url}sets/3`)).toMatch(/The judge failed.*style: It rambles/);
});

test("runs that crashed are the worst of their set, and the lowest score can be the best", async () => {
  const agent = ({ values: { x }, example }) =>
    x > 1 ? { error: "Crashed" } : { output: x, score: example.id === "e0" ? 1 : x };
  const metrics = { harm: { type: "recorded", better: "lower" } };
  const { url } = await served(
    { factors: { x: [0, 1, 2, 3] }, examples: examplesOf(2), metrics, judge: { metric: "harm" } },
    { agent },
  );
  const examplesWhere = async (config, outcome) =>
    [
      ...(await documentAt(`${url}sets?config=${config}&outcome=${outcome}`)).querySelectorAll(
        "th a",
      ),
    ]
      .map((link) => link.textContent)
      .join();
  const found = (outcome) => Promise.all(range(4).map((x) => examplesWhere(x, outcome)));
  expect(await found("worst")).toEqual(["", "e1", "e0,e1", "e0,e1"]);
  expect(await found("best")).toEqual(["e0,e1", "e0", "", ""]);
  expect(await mainAt(`${url}sets/1`)).toContain("The 2 runs that failed count as losses");
});

test("a failure that nobody has explained is not simply called a loss", async () => {
  const agent = ({ config }) => {
    if (config.size === "large") throw new Error("Your credit balance is too low");
    return { output: 1 };
  };
  const { url } = await served({}, { agent });
  expect(await mainAt(`${url}sets/1`)).toContain("a verdict must also hold with it left out");
  const settled = await served({ onError: "worst" }, { agent });
  expect(await mainAt(`${settled.url}sets/1`)).toContain("The run that failed counts as a loss.");
  // Nobody has reviewed anything, so the page must not say that the reviewing is done.
  expect(await mainAt(`${url}review?reviewer=ann`)).toMatch(/^There is nothing to review/);
});

test("the viewer's report does not ask for the viewer to be opened", async () => {
  const agent = ({ config }) => ({ output: config.size });
  const { url } = await served({ judge: { human: true } }, { agent });
  const step = (await documentAt(url)).querySelector(".next");
  expect([step.textContent.includes("Review tab"), step.querySelector("code")]).toEqual([
    true,
    null,
  ]);
});

test("an example's page has the judge's picks and reason, and leads to its sets", async () => {
  const picker = (input) => ({ ...byNumber(input), reason: "It is the larger." });
  const agent = ({ config }) => ({ output: config.size === "large" ? 2 : 1 });
  const { url } = await served({}, { agent, picker });
  const page = await documentAt(`${url}example?id=e1`);
  expect(page.querySelector("main").textContent).toMatch(/Best large.*Worst small.*the larger/s);
  expect(page.querySelector("article:has(.best) h3").textContent).toBe("large");
  expect(page.querySelectorAll('a[href^="/sets/2?"]')).toHaveLength(1);
});

test.each([
  ['{"id": 12345678901234567891}', '{"id": 12345678901234567892}'],
  ["[0.12345678901234567891]", "[0.12345678901234567892]"],
  ['{"a": 1e999}', '{"a": 2e999}'],
  ['{"a": 1, "b": 2}', '{"b": 2, "a": 1}'],
  ["1", 1],
])("the outputs %s and %s are shown as different", async (...outputs) => {
  const rows = outputs.map((output, config) => ({ example: "e", config, score: config, output }));
  const page = await documentAt(`${await serve(file("results.json", rows))}example?id=e`);
  expect(page.querySelector(".diff mark")).not.toBeNull();
  expect(page.querySelector("main").textContent).not.toMatch(/identical|4567000|null/);
});

test("chats are turns, lists show the last user turn, and search finds what is there", async () => {
  const input = [
    { role: "system", content: "Be kind." },
    { role: "user", content: "Which plan?" },
  ];
  const agent = ({ example, config }) =>
    example.id === "e1"
      ? {
          output: {
            plan: 'the "Pro Plus" plan',
            path: "C:\\Users\\Ann",
            city: "Москва",
            size: config.size,
          },
          trace: [{ type: "tool", name: "find_plan" }],
        }
      : { output: config.size };
  const { url } = await served(
    { examples: examplesOf(4).map((own) => ({ ...own, input })), judge: { metric: "length" } },
    { agent },
  );
  expect(await mainAt(`${url}sets`)).not.toContain("Be kind");
  expect((await documentAt(`${url}sets/1`)).querySelector(".turn").textContent).toBe(
    "userWhich plan?",
  );
  for (const q of ['"Pro Plus"', "c:\\users\\ann", "find_plan", "plus ann", "москва"])
    expect(await mainAt(`${url}sets?${new URLSearchParams({ q })}`), q).toMatch(
      /Find1 comparison\..*e1/,
    );
  for (const q of ['"Plus Pro"', "pro%plus"])
    expect(await mainAt(`${url}examples?${new URLSearchParams({ q })}`)).toContain("0 examples.");
  expect(await mainAt(`${url}example?id=e1`)).toMatch(
    /How the two differ ?Field.*size.*3 other fields are the same/,
  );
});

test("a config is followed through its losses", async () => {
  const { url, result } = await served({
    examples: examplesOf(24),
    factors: { size: ["small", "large", "huge"] },
  });
  const list = await documentAt(`${url}sets?config=small&outcome=worst`);
  let [link, seen] = [list.querySelector(".sets a"), 0];
  for (; link; seen++) {
    const page = await documentAt(new URL(link.getAttribute("href"), url));
    expect(
      [".followed h3", ".followed .worst", ".diff > :last-child h3"].map(
        (own) => page.querySelector(own).textContent,
      ),
    ).toEqual(["small", expect.stringContaining("worst"), "small"]);
    link = page.querySelector("[rel=next]");
  }
  expect(seen).toBe(result.configs.find(({ id }) => id === "small").worst);
});

test("examples are sorted by disagreement, in a sweep and in an imported file", async () => {
  const scores = [
    [1, 1],
    [0, 1],
    [0.5, 0.7],
  ];
  const rows = scores.flatMap((own, i) =>
    own.map((score, config) => ({
      example: `e${i}`,
      config: `c${config}`,
      score,
      output: `said ${i} ${config}`,
    })),
  );
  const url = await serve(file("results.json", rows));
  expect(
    [...(await documentAt(`${url}examples`)).querySelectorAll("tbody th a")].map(
      (own) => own.textContent,
    ),
  ).toEqual(["e1", "e2", "e0"]);
  expect(await mainAt(`${url}example?id=e1`)).toMatch(/said 1 1.*said 1 0/);
  expect(await mainAt(`${url}examples?q=%22said+2%22`)).toContain("1 example.");
});

test("a reference output and a production failure show what was expected", async () => {
  const metrics = {
    check: { type: "module", module: () => ({ score: 0, reason: "Wrong city." }) },
  };
  const { sweep, url } = await served(
    {
      expectedFrom: "huge",
      factors: { size: ["small", "large", "huge"] },
      metrics,
      judge: { metric: "length" },
    },
    { agent: ({ config }) => ({ output: `by ${config.size}` }) },
  );
  expect(await mainAt(`${url}sets/1`)).toMatch(/expected ?by huge/);
  const { expectedFrom: _, ...design } = sweep.design;
  await monitor(
    design,
    file("t.jsonl", '{"input":"q","output":"Lyon","expected":"Paris","config":"large"}\n'),
    { store: sweep.store },
  );
  expect(await mainAt(`${url}production?reviewer=ann`)).toMatch(/Paris.*large.*Wrong city.*Lyon/);
});

describe("long lists", () => {
  test("a gate shows every config and example, by its input, and what to do", async () => {
    const examples = range(37).map((i) => ({ input: `question ${i}`, expected: "yes" }));
    const sweep = bench(
      {
        examples,
        factors: { model: range(12).map(String) },
        sampling: { setSize: 12 },
        judge: { metric: "exact" },
      },
      { agent: () => ({ output: "yes" }) },
    );
    await sweep.run({ label: "main" });
    sweep.agent = () => ({ output: "no" });
    await sweep.run({ label: "pr" });
    const text = await written(
      (out) =>
        compare(sweep.design, {
          store: sweep.store,
          baselineLabel: "main",
          candidateLabel: "pr",
          out: [out],
        }),
      "md",
    );
    expect(text).toMatch(
      /"exact" is 0.0% for .* and 100.0% for .*compares the sweep "pr" .* with "main".*Next:\*\* Hold the change back/s,
    );
    expect([text.match(/^## /gm).length, text.match(/question \d+/g).length]).toEqual([
      12,
      // Each pair lists them all, and shows three with their outputs.
      12 * (37 + 3),
    ]);
  });

  test("all 48 routes are shown", async () => {
    const rows = range(48 * 30).flatMap((example) =>
      ["a", "b"].map((config, i) => ({
        example,
        config,
        kind: `k${example % 48}`,
        score: Number(example % 2 === i),
      })),
    );
    let policy = {};
    const text = await written(async (out) => {
      ({ policy } = await route(rows, { segment: ["kind"], report: out }));
    });
    expect(policy.routes).toHaveLength(48);
    expect(
      parseHTML(text).document.querySelector("table").querySelectorAll("tbody tr"),
    ).toHaveLength(49);
  });

  test("a chart of segments says how many configs it leaves out", async () => {
    const rows = range(40).flatMap((example) =>
      range(8).map((config) => ({
        example,
        kind: example % 2,
        config,
        score: ((config + 1) * example) % 11,
      })),
    );
    expect(await written((out) => report(rows, { segment: ["kind"], out }))).toContain(
      "It shows 6 of 8 configs.",
    );
  });

  test("past a format's limit, it says how many are left and where", async () => {
    const rows = range(2).flatMap((example) =>
      range(130).map((config) => ({ example, config, score: (config * 7 + example) % 11 })),
    );
    expect(await written((out) => report(rows, { out }), "md")).toContain(
      "30 more rows are left out here. The JSON has them all.",
    );
  });
});

describe("history", () => {
  const nightly = () =>
    bench(
      { factors: { size: ["only"] }, examples: examplesOf(40), judge: { metric: "exact" } },
      { agent: ({ example }) => ({ output: `answer ${example.id.slice(1)}` }) },
    );

  test("flags a drift once, where it began, and rings it", async () => {
    const sweep = nightly();
    for (const night of range(6)) {
      if (night === 2) sweep.agent = () => ({ output: "wrong" });
      await sweep.run({ label: `night-${night + 1}` });
    }
    const { entries } = await history(sweep.design, { store: sweep.store });
    expect(
      entries.map(({ flags }) => flags.filter(({ change }) => change?.name === "exact").length),
    ).toEqual([0, 0, 1, 0, 0, 0]);
    const url = await serve(sweep.design, { store: sweep.store });
    expect(await mainAt(`${url}history`)).toMatch(
      /Next: .*bestworst compare .*--baseline-label night-2 --candidate-label night-6/,
    );
    const text = await written((out) =>
      history(sweep.design, { store: sweep.store, out, last: 5 }),
    );
    expect(text).toMatch(
      /only has got worse.*began with night-3.*1 earlier sweep.*--baseline-label<\/span> night-2.*class="ring"/s,
    );
  });

  test("a page folds away the earliest sweeps, and not the latest", async () => {
    const sweep = bench({
      factors: { size: ["only"] },
      examples: examplesOf(1),
      judge: { metric: "exact" },
    });
    for (const night of range(25)) await sweep.run({ label: `night-${night + 1}` });
    const text = await written((out) => history(sweep.design, { store: sweep.store, out }));
    const folded = parseHTML(text).document.querySelectorAll(".rest th");
    expect([...folded].map((cell) => cell.textContent)).toEqual(
      range(5).map((night) => `night-${night + 1}`),
    );
  });

  test("does not say that there is no drift between labels with different examples", async () => {
    const sweep = nightly();
    await sweep.run({ label: "one" });
    sweep.design.examples = examplesOf(40).map((own) => ({
      ...own,
      input: "other",
      expected: "other",
    }));
    await sweep.run({ label: "two" });
    const text = await written((out) => history(sweep.design, { store: sweep.store, out }), "md");
    expect(text).toContain("Not compared at two, since it shares no examples with one.");
    expect(text).not.toContain("No change was found in the last");
  });
});

test("a cost axis has its ticks at the values that they name", async () => {
  const costs = { a: 0.0116, b: 0.0348 };
  const rows = range(30).flatMap((example) =>
    Object.entries(costs).map(([config, cost], i) => ({
      example,
      config,
      cost,
      score: (example * (i + 2)) % 7,
    })),
  );
  const chart = parseHTML(await written((out) => report(rows, { out }))).document.querySelector(
    "figure",
  );
  const [a, b] = ["a", "b"].map((name) =>
    Number.parseFloat(
      [...chart.querySelectorAll(".plot .dot")]
        .find((dot) => dot.textContent === name)
        .getAttribute("x"),
    ),
  );
  const ticks = [...chart.querySelectorAll(".ticks .label")];
  expect(ticks.length).toBeGreaterThan(2);
  for (const tick of ticks) {
    const place = Number(/[\d.]+/.exec(tick.getAttribute("style")));
    expect(costs.a + ((place - a) / (b - a)) * (costs.b - costs.a)).toBeCloseTo(
      Number(tick.textContent.replace("$", "")),
      4,
    );
  }
});

describe("charts", () => {
  const drawn = (...charts) =>
    parseHTML(
      toHtml({ title: "", sections: charts.map((chart) => ({ blocks: [{ charts: [chart] }] })) }),
    ).document;
  const texts = (parent, selector) =>
    [...parent.querySelectorAll(selector)].map((label) => label.textContent);
  const scale = { title: "Cost", format: String };
  const linesOf = (names, across = ["a", "b"], marked = []) => ({
    caption: "",
    across,
    y: scale,
    lines: names.map((name, i) => ({ name, marked, values: across.map(() => i) })),
  });

  test("a long name keeps the part that differs, and a ringed night is named", () => {
    const names = ["small", "large"].flatMap((size) =>
      ["terse", "chatty"].map(
        (style) => `provider/the-family-of-${size}-2026-preview/${style}/with-the-usual-tools`,
      ),
    );
    const nights = range(30).map((i) => `nightly-on-the-main-branch-2026-12-${10 + i}`);
    const page = drawn(linesOf(names, nights, [3]));
    for (const text of texts(page, ".end")) expect(text).toMatch(/(small|large).*(terse|chatty)/);
    for (const text of [...texts(page, ".narrow .end"), ...texts(page, ".across .label")])
      expect(text.length).toBeLessThan(24);
    expect(texts(page, ".across .label").join()).toMatch(/12-13.*12-39/);
  });

  test("a config has one colour throughout, and no other in its chart has it", () => {
    const page = drawn(linesOf(["a", "b", "c"]), linesOf(["d", "c", "a"]));
    const [first, second] = [...page.querySelectorAll("figure")].map((chart) =>
      Object.fromEntries(
        [...chart.querySelectorAll(".end")].map((end) => [end.textContent, end.className]),
      ),
    );
    expect([second.a, second.c]).toEqual([first.a, first.c]);
    expect(new Set(Object.values(second)).size).toBe(3);
  });

  test("points that crowd together are named, and a log axis says that it is one", () => {
    const points = [1, 1.01, 1.02, 1.03, 1.04, 1.05, 900].map((x, i) => ({
      ...{ name: `the-config-${i}`, x, low: 0, mid: 0.5 + i / 1000, high: 1 },
    }));
    const page = drawn({ caption: "", x: scale, y: scale, points, frontier: [] });
    for (const width of ["wide", "narrow"])
      expect(texts(page, `.${width} .point`)).toEqual(points.map(({ name }) => name));
    expect(texts(page, ".title")).toEqual(["Cost", "Cost (log scale)"]);
  });

  test("an interval that ends near 0 does not put quality on a log scale", () => {
    const points = [0.002, 0.6].map((low, x) => ({ name: `c${x}`, x, low, mid: 0.7, high: 0.9 }));
    const y = { title: "Quality", format: String };
    const page = drawn({ caption: "", x: scale, y, points, frontier: [] });
    expect(texts(page, ".title")).toEqual(["Quality", "Cost"]);
  });

  test("the chosen point is named even where its name fits on neither side", () => {
    const points = [0, 45, 50, 55, 100].map((x, i) => ({
      ...{ name: i === 2 ? "$0.0053 (the policy)" : `c${i}`, x },
      ...{ low: 0, mid: [0, 0.4, 0.5, 0.6, 1][i], high: 1 },
    }));
    const chosen = points[2].name;
    const page = drawn({ caption: "", x: scale, y: scale, points, frontier: [], chosen });
    expect(texts(page, ".narrow .chosen")).toEqual([chosen]);
  });
});

test.each([
  ["نموذج 2 سريع", ["نموذج 2 سريع"]],
  ["3 نماذج GPT سريعة", ["3 نماذج GPT سريعة"]],
  ["Deploy גרסה 2.5 (חדש): it passes 95%.", ["גרסה 2.5 (חדש)"]],
  ["Prune gpt-4/מהיר-2 and ישן/4o. קצר is close, at 85%.", ["מהיר-2", "ישן", "קצר"]],
])("what runs from right to left in %s is set apart whole", (text, runs) => {
  expect([...String(typed(text)).matchAll(/<bdi>(.*?)<\/bdi>/g)].map(([, run]) => run)).toEqual(
    runs,
  );
});

test("the axis of win rates has ticks", async () => {
  const { document } = parseHTML(
    await written((out) => report(games(["a", "b", 80, 20]), { out })),
  );
  const ticks = document.querySelector("th.strip").querySelectorAll(".label");
  expect([...ticks].map((tick) => tick.textContent).join()).toMatch(/^(\d+%,)+50%$/);
});

test("the grid marks verdicts, and a deploy beside no clear effect is explained", async () => {
  const rows = range(400).flatMap((example) =>
    ["x", "y"].flatMap((model) =>
      ["p", "q"].map((prompt) => ({ example, model, prompt, score: example % 2 })),
    ),
  );
  const { document } = parseHTML(
    await written((out) => report(rows, { out, factors: ["model", "prompt"] })),
  );
  expect(document.querySelectorAll('[id="The%20grid"] td [aria-label=deploy]')).toHaveLength(1);
  expect(document.body.textContent).toContain(
    "can be deployed although no factor has a clear effect",
  );
});

test("the report of one config does not speak of a comparison", async () => {
  const rows = range(5).map((example) => ({ example, config: "only", score: example % 2 }));
  const text = await written((out) => report(rows, { out }), "md");
  expect(text).toContain("5 runs");
  expect(text).not.toMatch(/on 0 examples|are compared/);
});

test("the commonest error is the commonest kind", async () => {
  const agent = (input) => {
    const number = Number(input.example.id.slice(1));
    return input.config.size === "large" || number > 4
      ? quality(input)
      : { error: number < 2 ? "Bad JSON" : `No record ${number}` };
  };
  const { result } = await served({ examples: examplesOf(24) }, { agent });
  expect(warning(result, "failed-runs")).toMatch(/3 of small.*No record.*2 of small.*Bad JSON/s);
});
