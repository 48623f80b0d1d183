#!/usr/bin/env bash
# Installs PostgreSQL with pgvector, Temporal's development server and nginx, from conda-forge. Needs micromamba.
set -euo pipefail

# Not in the home folder: PostgreSQL will not run as root, and another user could not read root's.
prefix="/var/tmp/graph-tests-$(id -u)/servers"
[[ -x "$prefix/bin/postgres" && -x "$prefix/bin/temporal" ]] ||
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    postgresql pgvector temporalio-cli openssl
[[ -x "$prefix/bin/nginx" ]] ||
  micromamba install --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge --freeze-installed nginx
