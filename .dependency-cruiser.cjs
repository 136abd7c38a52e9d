// A folder may import from the layers after its own, never from one before it or beside it.
const layers = [
  ["python"],
  ["cli", "index"],
  ["viewer", "mcp"],
  ["app"],
  ["improve", "check"],
  ["gate", "routing", "review", "monitoring", "examples"],
  ["report"],
  ["sweep"],
  ["results"],
  ["calls"],
  ["spec"],
  ["store"],
  ["runners", "judges", "metrics", "formats"],
  ["providers"],
  ["sampling"],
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
      from: { path: inside(["core", "stats", "decide", "sampling", "check/method"]) },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "the-router-loads-only-the-policy-schema",
      severity: "error",
      from: {
        path: "^src/(router|routing/(policy|text/features|text/scorer)|core/segment-text)\\.ts$",
      },
      to: {
        pathNot:
          "^src/(routing/(policy|text/features|text/scorer)|core/segment-text)\\.ts$|node_modules/zod/",
      },
    },
    {
      name: "the-store-has-one-door",
      severity: "error",
      from: { pathNot: inside(["store"]) },
      to: {
        path: inside(["store"]),
        pathNot: "^src/store/store\\.ts$",
        dependencyTypesNot: ["type-only"],
      },
    },
    {
      name: "only-the-caller-makes-paid-calls",
      severity: "error",
      from: { pathNot: inside(["calls"]) },
      to: { path: "^src/calls/(attempts|session|stop-controller)\\.ts$" },
    },
    {
      name: "only-the-registry-knows-a-provider",
      severity: "error",
      from: { pathNot: "^src/providers/(registry\\.ts$|clients/)" },
      to: { path: "^src/providers/clients/" },
    },
    {
      name: "only-declared-dependencies",
      severity: "error",
      from: {},
      to: {
        dependencyTypes: ["npm-no-pkg", "npm-dev"],
        dependencyTypesNot: ["type-only", "npm-peer"],
      },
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
