import dns from "node:dns";
import fc from "fast-check";

fc.configureGlobal({ seed: 20_240_601, numRuns: 100 });

// No test may find a real key or address in the environment.
for (const name of Object.keys(process.env))
  if (
    /^(ANTHROPIC|OPENAI|AZURE|GOOGLE|GEMINI|GCE|CLOUD_ML|VERTEX|AWS|OPENROUTER|OLLAMA)_|_PROXY$/i.test(
      name,
    )
  )
    delete process.env[name];

// A test that forgets its base URL fails here, before it can reach a provider's default.
const { lookup } = dns;
dns.lookup = (host, ...rest) => {
  if (host === "localhost" || host === "127.0.0.1") return lookup(host, ...rest);
  throw new Error(`Tests talk only to loopback servers, and this one looked up ${host}.`);
};
