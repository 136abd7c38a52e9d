// Picks the best and the worst of some outputs. They come shuffled, with nothing to tell their config.

interface Call {
  example: { expected: string };
  candidates: { label: string; output: number }[];
}

export default async ({
  example,
  candidates,
}: Call): Promise<{ best: string; worst: string } | { tie: true }> => {
  const ranked = candidates
    .map(({ label, output }) => ({ label, miss: Math.abs(output - Number(example.expected)) }))
    .sort((a, b) => a.miss - b.miss);
  const [best, worst] = [ranked[0], ranked[ranked.length - 1]];
  return best.miss === worst.miss ? { tie: true } : { best: best.label, worst: worst.label };
};
