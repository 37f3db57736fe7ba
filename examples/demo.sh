#!/usr/bin/env bash
# One story, on a copy of examples/shop with a temporary HOME, so that nothing of yours changes it.
set -eu
HOME=$(mktemp -d)
export BUDGETLINT_SYSTEM_ROOT=$HOME/system
trap 'rm -rf "$HOME"' EXIT
cp -R "$(dirname "$0")/shop" "$HOME/shop"
cd "$HOME/shop"
git init --quiet
git add --all

say() { printf '\n# %s\n' "$1"; }
# A finding and a failing test exit 1.
try() { printf '$ %s\n' "$1"; eval "$1" 2>&1 || [ $? -eq 1 ]; }

say "A team uses Claude Code, Codex and OpenCode on one shop. One limit is silently ignored."
try "budgetlint --format concise"
try "budgetlint --fix"
git -c user.name=Demo -c user.email=demo@example.com commit --quiet --all --message=Start

say "These are its budgets now."
try "budget show | sed '/^$/,\$d'"

say "The tests fail, and the end of their 120 KB log does not say why."
try "python -m unittest -v 2>&1 | tail -c 8192 | grep -c Error"

say "Someone triples a cap to see more. The pull request shows it."
try "budget config set tool_output_token_limit 6000 --runtime codex 2>/dev/null"
try "budget diff"

say "There is no need: cut well, one KB holds both causes."
try "budget run --max 1KB -- python -m unittest -v"
