import fc from "fast-check";

fc.configureGlobal({ seed: 20_240_601, numRuns: 100 });

// No test may find a real key or address in the environment.
for (const name of Object.keys(process.env))
  if (/^(ANTHROPIC|OPENAI)_/.test(name)) delete process.env[name];
