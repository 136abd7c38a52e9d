export default ({ candidates }) => {
  const ranked = candidates.toSorted((a, b) => b.output - a.output);
  return { best: ranked[0].label, worst: ranked.at(-1).label, cost: 1 };
};
