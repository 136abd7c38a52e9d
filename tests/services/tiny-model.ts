// A GGUF file for a one-layer llama with random weights. It knows nothing, and lets a real
// llama-server speak its protocol.
import { seeded } from "../../src/core/random.ts";
import { range } from "../helpers/results.ts";

const WIDTH = 32;
const HIDDEN = 64;
const ALIGNMENT = 32;

const bytesOf = (Type, values) => Buffer.from(Type.from(values).buffer);
const u32 = (value) => bytesOf(Uint32Array, [value]);
const u64 = (value) => bytesOf(BigUint64Array, [BigInt(value)]);
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const aligned = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

/** Each GGUF type's number, and how a value of it is written. */
const TYPES = {
  uint: [4, u32],
  int: [5, (value) => bytesOf(Int32Array, [value])],
  float: [6, (value) => bytesOf(Float32Array, [value])],
  bool: [7, (value) => Buffer.from([Number(value)])],
  string: [8, text],
};

function entry(key, type, value) {
  const [id, write] = TYPES[type];
  const body = Array.isArray(value)
    ? [u32(9), u32(id), u64(value.length), ...value.map(write)]
    : [u32(id), write(value)];
  return Buffer.concat([text(key), ...body]);
}

/** The server refuses invalid UTF-8, so the model leans to printable ASCII, to closing quotes and to stopping. */
function leaning(byte) {
  const special = { '"': 3, ",": -8, "\n": -20, "\\": -30 }[String.fromCharCode(byte)];
  return special ?? (byte > 32 && byte < 127 ? 0 : -30);
}

const TOKENS = [
  { piece: "<unk>", kind: 2, bias: -30 },
  { piece: "<s>", kind: 3, bias: -30 },
  { piece: "<|im_end|>", kind: 3, bias: 10 },
  { piece: "<|im_start|>", kind: 3, bias: -30 },
  { piece: "\u2581", kind: 1, bias: -20 },
  ...range(256).map((byte) => ({
    piece: `<0x${Buffer.from([byte]).toString("hex").toUpperCase()}>`,
    kind: 6,
    bias: leaning(byte),
  })),
];

const CHAT_TEMPLATE =
  "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

const SIZES = {
  context_length: 32_768,
  embedding_length: WIDTH,
  block_count: 1,
  feed_forward_length: HIDDEN,
  "attention.head_count": 2,
  "attention.head_count_kv": 2,
  "rope.dimension_count": WIDTH / 2,
};

export function tinyModel() {
  const metadata = [
    entry("general.architecture", "string", "llama"),
    ...Object.entries(SIZES).map(([key, size]) => entry(`llama.${key}`, "uint", size)),
    entry("llama.attention.layer_norm_rms_epsilon", "float", 1e-5),
    entry("tokenizer.ggml.model", "string", "llama"),
    entry(
      "tokenizer.ggml.tokens",
      "string",
      TOKENS.map(({ piece }) => piece),
    ),
    entry(
      "tokenizer.ggml.scores",
      "float",
      TOKENS.map(() => 0),
    ),
    entry(
      "tokenizer.ggml.token_type",
      "int",
      TOKENS.map(({ kind }) => kind),
    ),
    ...["unknown", "bos", "eos"].map((name, id) =>
      entry(`tokenizer.ggml.${name}_token_id`, "uint", id),
    ),
    entry("tokenizer.ggml.add_space_prefix", "bool", false),
    entry("tokenizer.chat_template", "string", CHAT_TEMPLATE),
  ];

  const random = seeded("tiny model");
  const noise = () => (random() - 0.5) / 10;
  // Every embedding is mostly its first dimension, so the output's first column acts as a bias.
  const withFirst = (first) => (i) => (i % WIDTH === 0 ? first(TOKENS[i / WIDTH]) : noise());
  const tensors = [
    ["token_embd", [WIDTH, TOKENS.length], withFirst(() => 10)],
    ["output", [WIDTH, TOKENS.length], withFirst(({ bias }) => bias / Math.sqrt(WIDTH))],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => [name, [WIDTH], () => 1]),
    ...["q", "k", "v", "output"].map((part) => [`blk.0.attn_${part}`, [WIDTH, WIDTH], noise]),
    ...["gate", "up"].map((part) => [`blk.0.ffn_${part}`, [WIDTH, HIDDEN], noise]),
    ["blk.0.ffn_down", [HIDDEN, WIDTH], noise],
  ];
  const weights = tensors.map(([, [columns, rows = 1], weight]) =>
    aligned(bytesOf(Float32Array, range(columns * rows).map(weight))),
  );
  const directory = tensors.map(([name, shape], index) => {
    const offset = Buffer.concat(weights.slice(0, index)).length;
    return Buffer.concat([
      text(`${name}.weight`),
      u32(shape.length),
      ...shape.map(u64),
      u32(0),
      u64(offset),
    ]);
  });
  const header = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(tensors.length),
    u64(metadata.length),
    ...metadata,
    ...directory,
  ]);
  return Buffer.concat([aligned(header), ...weights]);
}
