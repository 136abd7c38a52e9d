// A folder may import from the layers after its own, never from one before it or beside it.
const layers = [
  ["cli", "index"],
  ["viewer", "mcp"],
  ["app"],
  ["sweep", "report"],
  ["runners", "judges", "metrics", "store", "formats"],
  ["providers"],
  ["design"],
  ["decide"],
  ["stats"],
  ["core"],
];
const inside = (folders) => `^src/(${folders.join("|")})[/.]`;

const importsGoDown = layers.flatMap((layer, depth) =>
  layer.map((folder) => ({
    name: `${folder}-imports-go-down`,
    severity: "error",
    from: { path: inside([folder]) },
    to: { path: inside(layers.slice(0, depth + 1).flat()), pathNot: inside([folder]) },
  })),
);

module.exports = {
  forbidden: [
    ...importsGoDown,
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "pure-folders-use-no-node-module",
      severity: "error",
      from: { path: inside(["core", "stats", "decide", "design"]) },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "the-router-loads-only-the-policy-schema",
      severity: "error",
      from: { path: "^src/(router|core/policy)\\.ts$" },
      to: { pathNot: "^src/core/policy\\.ts$|node_modules/zod/" },
    },
    {
      name: "only-declared-dependencies",
      severity: "error",
      from: {},
      to: { dependencyTypes: ["npm-no-pkg", "npm-dev"], dependencyTypesNot: ["type-only"] },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default"],
    },
  },
};
