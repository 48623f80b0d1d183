"""Downloads a SmolLM2 model and writes it as a GGUF file.

    serve-model-convert.py FILE.gguf [MODEL]

MODEL is its name on huggingface.co, and by default HuggingFaceTB/SmolLM2-135M-Instruct.

llama.cpp's own converter needs PyTorch and is not in its conda package. This one handles that family only.
"""

import json
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def write_shape(writer: gguf.GGUFWriter, model: str, config: dict) -> None:
    writer.add_name(model)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def write_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def write_weights(writer: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    # Transformers rotates a head's first half against its second; llama.cpp rotates neighbouring rows.
    paired = np.arange(head_size).reshape(2, -1).T.ravel()
    for source, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        if tensor["dtype"] != "BF16":
            sys.exit(f"{source} is {tensor['dtype']}, and this script reads only BF16.")
        raw = np.frombuffer(tensor["data"], np.uint8)
        weights = gguf.dequantize(raw, gguf.GGMLQuantizationType.BF16).reshape(tensor["shape"])
        if source.endswith(("q_proj.weight", "k_proj.weight")):
            weights = weights.reshape(-1, head_size, weights.shape[1])[:, paired].reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        name = names.get_name(source, try_suffixes=[".weight"])
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def main(target: str, model: str = DEFAULT_MODEL) -> None:
    with tempfile.TemporaryDirectory() as download:
        folder = Path(download)
        for file in FILES:
            hf_hub_download(model, file, local_dir=folder)
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        writer = gguf.GGUFWriter(target, "llama")
        write_shape(writer, model, config)
        write_tokenizer(writer, folder)
        write_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
