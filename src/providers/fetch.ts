import { Agent, type RequestInit, fetch as undiciFetch } from "undici";

// Node's own fetch gives up on a reply after 300 s, which would have a slow call paid for again.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** `fetch` with no timeout but the caller's signal. */
export const patientFetch = ((url: string, init?: RequestInit) =>
  undiciFetch(url, { ...init, dispatcher })) as unknown as typeof fetch;
