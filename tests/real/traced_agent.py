"""A small agent under real instrumentation: traced_agent.py BASE_URL FOLDER INSTRUMENTATION...

It serves four requests, and writes their spans to two files in FOLDER: otlp.jsonl, as an OTLP
exporter encodes them, and console.json, as the SDK's console exporter prints them.
"""

import contextlib
import importlib
import sys
from pathlib import Path

import openai
from google.protobuf.json_format import MessageToJson
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor, SpanExporter

base_url, folder, *instrumentations = sys.argv[1:]
otlp = Path(folder, "otlp.jsonl").open("w")


class OtlpLines(SpanExporter):
    def export(self, spans):
        print(MessageToJson(encode_spans(spans), indent=None), file=otlp, flush=True)


provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OtlpLines()))
console = ConsoleSpanExporter(out=Path(folder, "console.json").open("w"))
provider.add_span_processor(SimpleSpanProcessor(console))
trace.set_tracer_provider(provider)
for name in instrumentations:
    importlib.import_module(name).OpenAIInstrumentor().instrument()

client = openai.OpenAI(base_url=base_url, max_retries=0)
tracer = trace.get_tracer("shop")
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}


def chat(question):
    return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]


def ask(messages, **settings):
    return client.chat.completions.create(model="gpt-4o-mini", messages=messages, **settings)


ask(chat("Say hello."))

routed = {"bestworst.config": "small", "bestworst.probability": 0.25}
with tracer.start_as_current_span("POST /chat", attributes=routed):
    messages = chat("What is the weather in Oslo?")
    reply = ask(messages, tools=[WEATHER]).choices[0].message
    result = {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "Snow"}
    ask([*messages, reply.model_dump(exclude_none=True), result], tools=[WEATHER])

list(ask(chat("Stream a greeting."), stream=True, stream_options={"include_usage": True}))

with contextlib.suppress(openai.APIError):
    ask(chat("Fail."))
