import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readExamples } from "../../src/formats/examples.ts";
import { plan, run } from "../../src/index.ts";
import { file, folder } from "../helpers/files.ts";

const DESIGN = `factors:
  model: [small, large]
  prompt:
    plain: Be brief.
    long: { file: long.md }
examples: examples.csv
runner: { module: ./agent.mjs }
judge: { metric: exact }
`;

function project(design, files = {}) {
  const made = folder({
    "design.yaml": design,
    "long.md": "Line one.\r\nLine two.",
    "examples.csv": "id,input,expected\na,1,x\nb,2,y\n",
    "agent.mjs": `import { appendFileSync } from "node:fs";
      export default ({ config, values }) => {
        appendFileSync(new URL("calls.jsonl", import.meta.url), JSON.stringify([config, values]) + "\\n");
        return { output: "x" };
      };`,
    ...files,
  });
  return {
    ...made,
    design: made.path("design.yaml"),
    calls: () =>
      readFileSync(made.path("calls.jsonl"), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
}

describe("a design file", () => {
  test("gives a runner level names as written, and values in their own types", async () => {
    const { design, calls } = project(
      DESIGN.replace("model: [small, large]", "model: [3.10, true, 0.50]").concat(
        "exclude: [{ model: [true, 0.50] }, { prompt: plain }]\n",
      ),
    );
    await run(design, { trials: 0 });
    expect(calls()[0]).toEqual([
      { model: "3.10", prompt: "long" },
      { model: 3.1, prompt: "Line one.\nLine two." },
    ]);
    expect(calls()).toHaveLength(2);
  });

  test.each([
    ["with a byte-order mark and CRLF", "design.yaml", `\ufeff${DESIGN.replaceAll("\n", "\r\n")}`],
    ["as UTF-16", "design.yaml", Buffer.from(`\ufeff${DESIGN}`, "utf16le")],
    [
      "as JSON with tabs",
      "design.json",
      JSON.stringify(
        {
          factors: { model: ["s", "l"], prompt: ["a", "b"] },
          examples: "examples.csv",
          runner: { module: "agent.mjs" },
          judge: { metric: "exact" },
        },
        null,
        "\t",
      ),
    ],
  ])("is read %s", async (_, name, content) => {
    expect(await plan(project(DESIGN).write(name, content), { trials: 0 })).toMatchObject({
      name: "design",
      configs: 4,
      runs: 8,
    });
  });

  test.each([
    [
      `${DESIGN}sampling:\n  seed: 2\n  setsize: 3\n`,
      11,
      'Unknown key "setsize". Did you mean "setSize"?',
    ],
    [DESIGN.replace("runner:", "runer:"), 7, 'Did you mean "runner"?'],
    [DESIGN.replace("{ module:", "{ modul:"), 7, 'Did you mean "module"?'],
    [`${DESIGN}metrics:\n  m: { type: regex, patern: a }\n`, 10, 'Did you mean "pattern"?'],
    [`${DESIGN}metrics:\n  m: { type: regx }\n`, 10, "metrics.m.type must be one of exact"],
    [`${DESIGN}metrics:\n  m: { type: regex, pattern: "(" }\n`, 10, "The pattern is not valid"],
    [`${DESIGN}sampling: { setSize: 1 }\n`, 9, "sampling.setSize must be at least 2, and is 1."],
    [`${DESIGN}decision: { confidence: "95%" }\n`, 9, 'must be a number, and is "95%"'],
    [`${DESIGN}exclude:\n  - { model: smal }\n`, 10, 'Did you mean "small"?'],
    [`${DESIGN}version: 2\n`, 9, "Upgrade bestworst"],
    [`${DESIGN}judge: { metric: length }\n`, 9, "unique"],
    [DESIGN.replace("small, large", "small, small"), 2, "listed twice"],
    [DESIGN.replace("[small, large]", "small"), 2, "must be a list of level names"],
    [DESIGN.replace("  model", "\tmodel"), 2, "indentation"],
    [DESIGN.replace("long.md", "lost.md"), 5, "lost.md: No such file"],
    [DESIGN.replace("examples.csv", "lost.csv"), 6, "lost.csv: No such file"],
    [DESIGN.replace("agent.mjs", "lost.ts"), 7, "Cannot read ./lost.ts"],
    [DESIGN.replace("agent.mjs }", "agent.mjs, command: [a] }"), 7, "can have only one"],
    [
      DESIGN.replace("{ module: ./agent.mjs }", "{ command: python agent.py }"),
      7,
      "No shell is used",
    ],
    [
      DESIGN.replace("{ module: ./agent.mjs }", "{ openai: { model: {{ model }} } }"),
      7,
      "in quotes",
    ],
    [
      DESIGN.replace("{ module: ./agent.mjs }", '{ openai: { system: "{{ promt }}" } }'),
      7,
      "promt",
    ],
    [
      DESIGN.replace("{ module: ./agent.mjs }", '{ openai: { prompt: "{{ example.expected }}" } }'),
      7,
      "example.expected",
    ],
    [DESIGN.replace("exact", "fields"), 8, "not one of the design's metrics"],
  ])("fault %# is reported with its line, before any call", async (text, line, message) => {
    const { design, path } = project(text);
    await expect(run(design)).rejects.toMatchObject({
      name: "InputError",
      file: design,
      line,
      message: expect.stringContaining(message),
    });
    expect([existsSync(path("calls.jsonl")), existsSync(path(".bestworst"))]).toEqual([
      false,
      false,
    ]);
  });

  test.each([
    ["export const other = 1;", "default export must be a function"],
    ["export default (", "Loading it failed"],
    ["export default () => 'bare text';", 'object that has "output"'],
  ])("the module %j is refused", async (source, message) => {
    await expect(run(project(DESIGN, { "agent.mjs": source }).design)).rejects.toThrow(message);
  });

  test("a metric that needs an expected answer names the example without one", async () => {
    const { design } = project(DESIGN, { "examples.csv": "id,input,expected\na,1,x\nb,2,\n" });
    await expect(run(design)).rejects.toThrow('example "b" (line 3 of the examples) has none');
  });
});

describe("examples", () => {
  const read = async (name, content) =>
    (await readExamples(file(name, content), ".")).map(({ example }) => example);
  const expected = [
    { id: "1", input: "Hello, world", expected: "hi", mustPass: true, topic: "x" },
    { id: "2", input: "two\nlines" },
  ];

  test.each([
    [
      "plain.csv",
      'id,input,expected,mustPass,topic\n1,"Hello, world",hi,true,x\n2,"two\nlines",,,\n',
    ],
    [
      "typed.csv",
      'My examples\n\n ID ; Input ;EXPECTED; Must Pass;topic\r\n1; Hello, world ;hi;Yes;x\r\n;;;;\r\n2;"two\nlines"',
    ],
    [
      "lines.jsonl",
      expected.map((row) => JSON.stringify({ ...row, id: Number(row.id) })).join("\n"),
    ],
    ["list.json", JSON.stringify(expected, null, 2)],
  ])("%s", async (name, content) => {
    expect(await read(name, content)).toEqual(expected);
  });

  test("without ids, adding a row renames no other", async () => {
    const [before, after] = await Promise.all([
      read("a.csv", "input\nx\ny\n"),
      read("b.csv", "input\nw\nx\ny\n"),
    ]);
    expect(after.slice(1)).toEqual(before);
  });

  test.each([
    ["id,input\na,1\nb,2\na,3\n", 'line 4: The id "a" is already used on line 2'],
    ["id,input\n,1\n", "line 2: The id is blank"],
    ["id,input\na,Hello, world\n", "line 2: It has 3 cells"],
    ["id,input,input\na,1,2\n", "More than one column"],
    ["question,answer\na,1\n", 'need an "id" or an "input" column'],
    ["id,attachments\na,lost.png\n", 'line 2: Cannot read the attachment "lost.png"'],
    ["id,attachments\na,notes.docx\n", "must be .png"],
  ])("%j is refused", async (content, message) => {
    await expect(read("examples.csv", content)).rejects.toThrow(message);
  });
});
