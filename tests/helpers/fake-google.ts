// A stand-in for Gemini's generateContent, written from Google's API reference.
import { KEY } from "./fake-anthropic.ts";
import { halves, sendEvents, sendJson, serve } from "./server.ts";

const FIELDS = "contents systemInstruction tools toolConfig safetySettings generationConfig";
const CONFIG_FIELDS = "maxOutputTokens temperature thinkingConfig responseMimeType responseSchema";
const SIGNATURE = "c2lnbmVk";

function* faultsIn(body) {
  for (const [fields, known] of [
    [body, FIELDS],
    [body.generationConfig ?? {}, CONFIG_FIELDS],
  ])
    for (const name of Object.keys(fields))
      if (!known.split(" ").includes(name))
        yield `Invalid JSON payload received. Unknown name "${name}": Cannot find field.`;
  if (JSON.stringify(body.generationConfig?.responseSchema ?? {}).includes("additionalProperties"))
    yield 'Invalid JSON payload received. Unknown name "additionalProperties".';
  for (const [index, { role, parts }] of body.contents.entries()) {
    if (role !== "user" && role !== "model") yield "Please use a valid role: user, model.";
    const call = parts.find((part) => part.functionCall);
    if (!call) continue;
    // The second is the value that Google gives for a call that another model made.
    if (![SIGNATURE, "skip_thought_signature_validator"].includes(call.thoughtSignature))
      yield "Function call is missing a thought_signature in functionCall parts.";
    if (body.contents[index + 1]?.parts[0].functionResponse?.name !== call.functionCall.name)
      yield "Please ensure that function response turn comes immediately after a function call turn.";
  }
}

function askedIn({ systemInstruction, contents, tools = [], generationConfig }) {
  const parts = contents.filter(({ role }) => role === "user").flatMap((turn) => turn.parts);
  return {
    system: systemInstruction?.parts[0].text,
    prompt: parts.flatMap(({ text }) => text ?? []).join("\n"),
    files: parts.flatMap(({ inlineData }) => inlineData?.mimeType ?? []),
    results: parts.flatMap(({ functionResponse }) => functionResponse?.response.content ?? []),
    tools: tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    schema: generationConfig.responseSchema,
    limit: generationConfig.maxOutputTokens,
  };
}

function replyOf({ text, thought, call, stop, tokens: { input, cached, output, thinking } }) {
  const promptTokenCount = input + cached;
  // A blocked prompt gets no candidate at all.
  if (stop === "refused")
    return {
      promptFeedback: { blockReason: "PROHIBITED_CONTENT" },
      usageMetadata: { promptTokenCount, totalTokenCount: promptTokenCount },
    };
  const parts = [
    ...(thought ? [{ text: thought, thought: true }] : []),
    ...(call
      ? [{ functionCall: { name: call.name, args: call.input }, thoughtSignature: SIGNATURE }]
      : halves(text).map((piece) => ({ text: piece }))),
  ];
  const finishReason = { "cut off": "MAX_TOKENS", odd: "melted" }[stop] ?? "STOP";
  return {
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata: {
      ...{ promptTokenCount, cachedContentTokenCount: cached },
      ...{ candidatesTokenCount: output, thoughtsTokenCount: thinking },
      totalTokenCount: promptTokenCount + output + thinking,
    },
  };
}

const ERRORS = {
  "bad key": [400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."],
  "rate limit": [
    429,
    "RESOURCE_EXHAUSTED",
    "You exceeded your current quota, please check your plan and billing details.",
  ],
  overloaded: [503, "UNAVAILABLE", "The model is overloaded. Please try again later."],
  "no credit": [429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."],
  "unknown model": [404, "NOT_FOUND", "models/x is not found for API version v1beta."],
  "too long": [
    400,
    "INVALID_ARGUMENT",
    "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).",
  ],
  "bad setting": [400, "INVALID_ARGUMENT", "temperature must be in the range [0.0, 2.0]."],
};

export async function fakeGoogle(script, { alter = (body) => body } = {}) {
  const fake = { requests: [], refused: [] };
  fake.url = await serve(async ({ url, headers }, body, response) => {
    const fail = (code, status, message) =>
      sendJson(response, code, { error: { code, message, status } });
    fake.requests.push({ url, headers, body });
    const [, method] =
      /^\/v1beta\/models\/[\w.-]+:(generateContent|streamGenerateContent\?alt=sse)/.exec(url) ?? [];
    if (!method) return fail(...ERRORS["unknown model"]);
    if (headers["x-goog-api-key"] !== KEY) return fail(...ERRORS["bad key"]);
    const [fault] = faultsIn(body);
    if (fault) fake.refused.push(fault);
    if (fault) return fail(400, "INVALID_ARGUMENT", fault);
    const isStreamed = method !== "generateContent";
    const step = script({ ...askedIn(body), isStreamed });
    if (step.error) return fail(...ERRORS[step.error]);
    const reply = alter(replyOf(step));
    if (!isStreamed) return sendJson(response, 200, reply);
    const [{ content, finishReason }] = reply.candidates;
    const chunks = content.parts.map((part) => ({
      candidates: [{ content: { role: "model", parts: [part] } }],
    }));
    Object.assign(chunks.at(-1), {
      usageMetadata: reply.usageMetadata,
    }).candidates[0].finishReason = finishReason;
    sendEvents(response, chunks);
  });
  return fake;
}
