#!/usr/bin/env bash
# One story, on a copy of examples/shop with a temporary HOME, so that nothing of yours changes it.
set -eu
HOME=$(mktemp -d)
export BUDGETLINT_SYSTEM_ROOT=$HOME/system
trap 'rm -rf "$HOME"' EXIT
cp -R "$(dirname "$0")/shop" "$HOME/shop"
cp -R "$(dirname "$0")/transcripts" "$HOME/sessions"
cd "$HOME/shop"
git init --quiet
git add --all

say() { printf '\n# %s\n' "$1"; }
# A finding and a failing test exit 1.
try() { printf '$ %s\n' "$1"; eval "$1" 2>&1 || [ $? -eq 1 ]; }

say "A team uses Claude Code, Codex and OpenCode on one shop. One limit is silently ignored."
try "budgetlint --format concise"
try "budgetlint --fix"

say "Every request carries the instructions. Today's size becomes the ceiling, so growth is seen."
try "budgetlint --init | sed -n 1p"
git add --all
git -c user.name=Demo -c user.email=demo@example.com commit --quiet --message=Start
try "seq -f 'Rule %g: keep functions short.' 60 >> AGENTS.md"
try "budget diff --fail-on looser"

say "Where did the tokens of past sessions go? These sessions are made up."
try "budget replay ../sessions --suggest | grep -E '^[A-Z].*█|^[0-9]\. '"

say "The tests fail, and the end of their 120 KB log does not say why."
try "python -m unittest -v 2>&1 | tail -c 8192 | grep -c Error"

say "Cut well, one KB holds both causes."
try "budget run --max 1KB -- python -m unittest -v | grep Error:"
