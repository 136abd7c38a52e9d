// What a model is told when it writes examples.

export const BATCH = 10;
export const MODEL_WRITTEN = "model-written";

const REPLY =
  "Answer in JSON. Each case has an input, as a user would really send it, and the expected answer, " +
  "or an empty string if there is no one right answer. Where the cases shown hold JSON, write yours as JSON too.";

export function newCasesBrief(spec: string, count: number): string {
  return (
    `Write ${count} new test cases for the system described below. Vary their topic, length, wording and ` +
    `difficulty, and include some hard ones. The output blocks are cases that exist already: keep to their form, and repeat none.\n\n${REPLY}\n\nThe system:\n${spec}`
  );
}

export function variantsBrief(spec: string | undefined, count: number): string {
  return (
    `Write ${count} variants of the test case in the output block. Each tests the same thing with other wording, ` +
    `details or numbers, and has the answer that is right for it.\n\n${REPLY}${spec ? `\n\nThe system under test:\n${spec}` : ""}`
  );
}
