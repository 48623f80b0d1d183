"""Downloads HuggingFaceTB/SmolVLM-256M-Instruct and writes the two GGUF files that llama.cpp needs for it.

    convert-smolvlm.py FOLDER

text.gguf is the language model, and vision.gguf turns a picture into its tokens.
"""

import json
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
FILES = ["config.json", "preprocessor_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def text_writer(path: Path, folder: Path, config: dict, tokenizer: dict) -> gguf.GGUFWriter:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(MODEL)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in added else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    return writer


def vision_writer(path: Path, config: dict, preprocessor: dict) -> gguf.GGUFWriter:
    vision = config["vision_config"]
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preprocessor["image_mean"])
    writer.add_vision_image_std(preprocessor["image_std"])
    # With no size to enlarge pictures to, llama.cpp looks at each once, and not at up to 17 tiles of it.
    return writer


def write_weights(text: gguf.GGUFWriter, vision: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    text_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["text_config"]["num_hidden_layers"])
    vision_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["vision_config"]["num_hidden_layers"])
    head_size = config["text_config"]["head_dim"]
    # Transformers rotates a head's first half against its second; llama.cpp rotates neighbouring rows.
    paired = np.arange(head_size).reshape(2, -1).T.ravel()
    for source, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        # A BF16 is the upper half of a float.
        halves = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        weights = (halves.astype(np.uint32) << 16).view(np.float32)
        if source.startswith(("model.vision_model.", "model.connector.")):
            vision.add_tensor(vision_names.get_name(source, try_suffixes=[".weight", ".bias"]), weights)
            continue
        if source.endswith(("q_proj.weight", "k_proj.weight")):
            weights = weights.reshape(-1, head_size, weights.shape[1])[:, paired].reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        name = text_names.get_name(source.replace("text_model.", ""), try_suffixes=[".weight"])
        text.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def main(target: str) -> None:
    Path(target).mkdir()
    with tempfile.TemporaryDirectory() as download:
        folder = Path(download)
        for file in FILES:
            hf_hub_download(MODEL, file, local_dir=folder)
        config, preprocessor, tokenizer = (json.loads((folder / f).read_text(encoding="utf-8")) for f in FILES[:3])
        text = text_writer(Path(target, "text.gguf"), folder, config["text_config"], tokenizer)
        vision = vision_writer(Path(target, "vision.gguf"), config, preprocessor)
        write_weights(text, vision, folder, config)
    for writer in (text, vision):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
