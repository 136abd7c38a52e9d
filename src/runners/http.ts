import { InputError } from "../core/errors.ts";
import { tryParseJson } from "../core/json.ts";

import { faultOfStatus } from "../providers/faults.ts";
import { fingerprint } from "../providers/fingerprint.ts";
import { chargeReported } from "../providers/module.ts";
import { noteSecret, requireSecret } from "../providers/secrets.ts";
import { inputOf, type Runner, readReply } from "./runner.ts";

export interface HttpSettings {
  readonly url: string;
  /** `${NAME}` in a value stands for that environment variable. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** Statuses that say the request went to the wrong place, whatever the config. */
const MISDIRECTED = [301, 302, 303, 307, 308, 403, 404, 405];

/** Headers that carry keys, which can be rotated without changing any output. */
const CREDENTIAL = /auth|key|token|secret|cookie/i;

/** Posts JSON to a server for each output. */
export function httpRunner({ url, headers = {} }: HttpSettings): Runner {
  for (const [name, value] of Object.entries(headers))
    if (/^authorization$|api-?key$/i.test(name) && !value.includes("${"))
      noteSecret(value.replace(/^\s*(bearer|basic|token)\s+/i, ""));
  const resolveHeaders = (): Headers => {
    const stored = new Headers({ "content-type": "application/json" });
    for (const [name, template] of Object.entries(headers)) {
      const value = template.replace(/\$\{(\w+)\}/g, (_, variable: string) =>
        requireSecret(variable),
      );
      try {
        stored.set(name, value);
      } catch {
        throw new InputError(
          "bad-header",
          `The header ${name} is not valid HTTP. Remove line breaks and non-ASCII text from it.`,
        );
      }
    }
    return stored;
  };
  return {
    fingerprint: fingerprint(
      url,
      Object.entries(headers).filter(([name]) => !CREDENTIAL.test(name)),
    ),
    open: async () => resolveHeaders(),
    prepare: (task) => ({
      invoke: async (context) => {
        const { patientFetch } = await import("../providers/fetch.ts");
        const response = await patientFetch(url, {
          method: "POST",
          headers: resolveHeaders(),
          body: JSON.stringify(inputOf(task)),
          redirect: "manual", // Following one could send the headers to another host.
          signal: context.signal,
        });
        const { status } = response;
        const text = await response.text();
        if (response.ok) return readReply(tryParseJson(text) ?? text, context);
        chargeReported(tryParseJson(text), context.charge);
        const message = `HTTP ${status} from the runner: ${text}`;
        if (MISDIRECTED.includes(status))
          throw new InputError("request-refused", `Check runner.http. ${message}`);
        // This server is the agent, so a 500 is the agent crashing and not a provider's fault.
        const fault = status === 500 ? null : faultOfStatus(status, "", message, response.headers);
        if (fault) throw fault;
        return { error: message };
      },
    }),
  };
}
