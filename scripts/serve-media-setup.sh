#!/usr/bin/env bash
# Puts Whisper, a Piper voice and SmolVLM where the service tests look for them. Needs Python 3.10 or later.
# SmolVLM runs on the llama.cpp of serve-model-setup.sh. What is already there is kept.
set -euo pipefail

scripts="$(dirname "$0")/media-models"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/graph-tests/media"
[[ -x "$cache/python/bin/pip" ]] || python3 -m venv "$cache/python"
"$cache/python/bin/pip" install --quiet --disable-pip-version-check --no-compile \
  ctranslate2==4.9.5 piper-tts==1.8.0 gguf==0.19.0 safetensors==0.8.0 huggingface_hub

prepare() {
  local script="$1" model="$cache/$2"
  [[ -d "$model" ]] && return
  # Renamed only when whole, so an interrupted run leaves nothing that looks finished.
  rm -rf "$model.partial"
  "$cache/python/bin/python" "$scripts/$script" "$model.partial"
  mv "$model.partial" "$model"
}

prepare fetch-piper.py piper-ljspeech
prepare convert-whisper.py whisper-tiny
prepare convert-smolvlm.py smolvlm-256m-instruct
