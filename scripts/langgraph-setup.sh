#!/usr/bin/env bash
# Installs what a compiled LangGraph project asks for, at the versions that the service tests are known to pass on.
# A test keeps requirements.txt the same as the compiler's own list. Needs Python 3.10 or later.
set -euo pipefail

lists="$(dirname "$0")/../packages/codegen/test/langgraph"
venv="${XDG_CACHE_HOME:-$HOME/.cache}/graph-tests/langgraph"
[[ -x "$venv/bin/pip" ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check -r "$lists/requirements.txt" -c "$lists/versions.txt"
