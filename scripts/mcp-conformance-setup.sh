#!/usr/bin/env bash
# Puts the MCP conformance suite where the service tests look for it, with the newer Node that it needs.
# Needs micromamba. What is already there is kept.
set -euo pipefail

folder="${XDG_CACHE_HOME:-$HOME/.cache}/graph-tests/mcp-conformance"

if ! PATH="$folder/bin:$PATH" "$folder/bin/conformance" --version >/dev/null 2>&1; then
  rm -rf "$folder"
  micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "nodejs=24"
  PATH="$folder/bin:$PATH" npm install --global --prefix "$folder" --ignore-scripts --no-audit --no-fund \
    @modelcontextprotocol/conformance@0.1.16
fi
