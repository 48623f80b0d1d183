"""Downloads openai/whisper-tiny and writes it as a CTranslate2 model.

    convert-whisper.py FOLDER

CTranslate2's own converter needs PyTorch, which takes minutes to install.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from ctranslate2.specs import WhisperSpec
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "openai/whisper-tiny"
FILES = ["config.json", "generation_config.json", "tokenizer.json", "preprocessor_config.json", "model.safetensors"]


class Weights:
    def __init__(self, file: Path) -> None:
        self.tensors = {name.removeprefix("model."): tensor for name, tensor in load_file(file).items()}

    def linear(self, spec, *names: str) -> None:
        """CTranslate2 keeps projections of the same input as one. Whisper's keys have no bias."""
        weights = [self.tensors[f"{name}.weight"] for name in names]
        biases = [self.tensors.get(f"{n}.bias", np.zeros(len(w), w.dtype)) for n, w in zip(names, weights)]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(self, spec, name: str) -> None:
        spec.gamma, spec.beta = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]

    def attention(self, spec, name: str, *groups: str) -> None:
        self.norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, [*groups, "out"], strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in group.split()))

    def stack(self, spec, name: str) -> None:
        spec.position_encodings.encodings = self.tensors[f"{name}.embed_positions.weight"]
        self.norm(spec.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(spec.layer):
            at = f"{name}.layers.{index}"
            self.attention(layer.self_attention, f"{at}.self_attn", "q k v")
            if name == "decoder":
                self.attention(layer.attention, f"{at}.encoder_attn", "q", "k v")
            self.norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            self.linear(layer.ffn.linear_0, f"{at}.fc1")
            self.linear(layer.ffn.linear_1, f"{at}.fc2")


def main(target: str) -> None:
    with tempfile.TemporaryDirectory() as download:
        folder = Path(download)
        for file in FILES:
            hf_hub_download(MODEL, file, local_dir=folder)
        config, generation, tokenizer = (json.loads((folder / f).read_text(encoding="utf-8")) for f in FILES[:3])
        shape = (config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads"))
        spec = WhisperSpec(*shape)

        weights = Weights(folder / "model.safetensors")
        weights.linear(spec.encoder.conv1, "encoder.conv1")
        weights.linear(spec.encoder.conv2, "encoder.conv2")
        weights.stack(spec.encoder, "encoder")
        weights.stack(spec.decoder, "decoder")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights.tensors["decoder.embed_tokens.weight"]

        ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
        tokens = sorted(ids, key=ids.get)
        tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
        spec.register_vocabulary(tokens)
        spec.config.suppress_ids = generation["suppress_tokens"]
        spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
        spec.config.lang_ids = sorted(generation["lang_to_id"].values())
        spec.config.alignment_heads = generation["alignment_heads"]

        spec.validate()
        spec.optimize(quantization="int8")
        Path(target).mkdir()
        spec.save(target)
        shutil.copy(folder / "preprocessor_config.json", target)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
