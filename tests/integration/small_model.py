"""Downloads SmolLM2, and writes it as a GGUF file, which is the format that llama.cpp serves."""

import json
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"

# llama.cpp's name for each setting, and Hugging Face's.
SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}
CONSTANTS = {"rope.freq_base": "rope_theta", "attention.layer_norm_rms_epsilon": "rms_norm_eps"}


def write_gguf(target):
    config, tokenizer = (
        json.loads(Path(hf_hub_download(NAME, name)).read_bytes())
        for name in ("config.json", "tokenizer.json")
    )
    writer = gguf.GGUFWriter(target, "llama")
    for key, name in SIZES.items():
        writer.add_uint32(f"llama.{key}", config[name])
    for key, name in CONSTANTS.items():
        writer.add_float32(f"llama.{key}", config[name])
    add_vocabulary(writer, tokenizer, config)
    add_weights(writer, load_file(hf_hub_download(NAME, "model.safetensors")), config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_vocabulary(writer, tokenizer, config):
    by_id = {id: token for token, id in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(range(len(by_id)), gguf.TokenType.NORMAL)
    kinds |= {token["id"]: gguf.TokenType.CONTROL for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[id] for id in kinds])
    writer.add_token_types([*kinds.values()])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer, tensors, config):
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for key, stored in tensors.items():
        assert stored.dtype == ml_dtypes.bfloat16  # the import teaches NumPy this type
        kind, name = names.get_type_and_name(key, [".weight"])
        weights = stored.astype(np.float32)
        if kind in (gguf.MODEL_TENSOR.ATTN_Q, gguf.MODEL_TENSOR.ATTN_K):
            # Hugging Face rotates row n of a head with row n + half, and llama.cpp with n + 1.
            heads = range(0, len(weights), 2 * half)
            weights = weights[
                [top + n + gap for top in heads for n in range(half) for gap in (0, half)]
            ]
        types = gguf.GGMLQuantizationType
        encoding = types.Q8_0 if weights.ndim == 2 else types.F32
        writer.add_tensor(name, gguf.quantize(weights, encoding), raw_dtype=encoding)
