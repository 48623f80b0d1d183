#!/usr/bin/env bash
# Installs Qdrant's Python client, whose local mode the service tests use in place of a server,
# and LangChain's store for it, which shares collections with ours. Needs Python 3.
set -euo pipefail

venv="${XDG_CACHE_HOME:-$HOME/.cache}/graph-tests/qdrant"
[[ -x "$venv/bin/pip" ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check qdrant-client==1.20.0 langchain-qdrant==1.1.0
