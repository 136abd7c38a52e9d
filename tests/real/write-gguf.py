"""Writes one of the study's models as a GGUF file of 8-bit weights: write-gguf.py 135M out.gguf

llama.cpp's own converter needs PyTorch, which is larger than these models.
"""

import sys
from pathlib import Path

import gguf

sys.path.append(str(Path(__file__).parents[2] / "designs" / "invoices-local"))

from weights import read_json, read_tokens, read_weights


def add_sizes(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer, config):
    tokenizer = read_json(model, "tokenizer.json")
    tokens = read_tokens(model)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [kinds.CONTROL if token in special else kinds.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(model, "tokenizer_config.json")["chat_template"])


def add_weights(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for name, values in read_weights(model):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Hugging Face rotates a head's first half against its second, and llama.cpp rotates neighbours.
            values = (
                values.reshape(-1, 2, half_head, values.shape[1])
                .swapaxes(1, 2)
                .reshape(values.shape)
            )
        name = names.get_name(name, try_suffixes=[".weight"])
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quantize(values, eight_bit), raw_dtype=eight_bit)


model, out = sys.argv[1:]
config = read_json(model, "config.json")
writer = gguf.GGUFWriter(out, "llama")
add_sizes(writer, config)
add_tokenizer(writer, config)
add_weights(writer, config)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
