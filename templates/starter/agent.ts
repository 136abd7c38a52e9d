// The agent under test. It is called once for each config and example, and never sees `expected`.

interface Call {
  config: { numbers: "digits" | "words"; parts: "first" | "all" };
  example: { input: string };
}

const MINUTES: Record<string, number> = { d: 1440, h: 60, m: 1 };
const WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");

export default async ({ config, example }: Call): Promise<{ output: number }> => {
  let text = example.input.toLowerCase();
  if (config.numbers === "words") {
    text = text
      .replace(/half an?\b/g, "0.5")
      .replace(/\ban?\b/g, "1")
      .replace(/[a-z]+/g, (word) => (WORDS.includes(word) ? String(WORDS.indexOf(word)) : word));
  }
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)\s*([dhm])/g)].map(
    ([, amount, unit]) => Number(amount) * MINUTES[unit],
  );
  const used = config.parts === "all" ? parts : parts.slice(0, 1);
  // A real agent would also return `cost`, in dollars, so that cheaper configs can be preferred.
  return { output: used.reduce((sum, minutes) => sum + minutes, 0) };
};
