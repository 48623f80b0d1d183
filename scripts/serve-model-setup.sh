#!/usr/bin/env bash
# Puts llama.cpp's server, a small chat model and an embedding model where the service tests look for them.
# Needs micromamba and Python 3. What is already there is kept.
set -euo pipefail

cache="${XDG_CACHE_HOME:-$HOME/.cache}/graph-tests"
mkdir -p "$cache"

if ! "${LLAMA_SERVER:-$cache/llama.cpp/bin/llama-server}" --version >/dev/null 2>&1; then
  rm -rf "$cache/llama.cpp"
  micromamba create --yes --quiet --prefix "$cache/llama.cpp" --channel conda-forge "llama.cpp=9222=cpu*"
fi

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

convert() {
  local script="$1" model="$2"
  [[ -f "$model" ]] && return
  if [[ ! -d "$work/bin" ]]; then
    python3 -m venv "$work"
    "$work/bin/pip" install --quiet --disable-pip-version-check gguf==0.19.0 safetensors==0.8.0 huggingface_hub
  fi
  # Renamed only when whole, so an interrupted run leaves nothing that looks finished.
  "$work/bin/python" "$(dirname "$0")/$script" "$model.partial"
  mv "$model.partial" "$model"
}

[[ -f "${LLAMA_MODEL:-}" ]] || convert serve-model-convert.py "$cache/smollm2-135m-instruct.gguf"
convert serve-model-convert-embedding.py "$cache/all-minilm-l6-v2.gguf"
