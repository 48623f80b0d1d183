"""Downloads all-MiniLM-L6-v2 and writes it as the GGUF file named on the command line."""

import json
import sys
import tempfile
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
UNUSED = ("embeddings.position_ids", "pooler.")


def write_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_name(MODEL)
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])


def write_vocabulary(writer: gguf.GGUFWriter, ids: dict[str, int]) -> None:
    special = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}

    def spelling(piece: str) -> str:
        # WordPiece marks the pieces that continue a word; llama.cpp marks those that start one.
        if piece in special:
            return piece
        return piece[2:] if piece.startswith("##") else f"\u2581{piece}"

    pieces = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("bert")
    writer.add_token_list([spelling(piece) for piece in pieces])
    writer.add_token_types([gguf.TokenType.CONTROL if p in special else gguf.TokenType.NORMAL for p in pieces])
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_sep_token_id(ids["[SEP]"])
    writer.add_unk_token_id(ids["[UNK]"])
    writer.add_pad_token_id(ids["[PAD]"])


def main(target: str) -> None:
    writer = gguf.GGUFWriter(target, "bert")
    with tempfile.TemporaryDirectory() as folder:

        def download(file: str) -> Path:
            return Path(hf_hub_download(MODEL, file, local_dir=folder))

        config = json.loads(download("config.json").read_bytes())
        write_shape(writer, config)
        write_vocabulary(writer, json.loads(download("tokenizer.json").read_bytes())["model"]["vocab"])
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
        for source, weights in load_file(download("model.safetensors")).items():
            if not source.startswith(UNUSED):
                writer.add_tensor(names.get_name(source, try_suffixes=[".weight", ".bias"]), weights)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
