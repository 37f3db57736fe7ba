#!/usr/bin/env bash
# Compares us with the real Claude Code, Codex, OpenCode and Gemini CLI, with no network.
# Needs npm, and installs Debian's bubblewrap and zsh if they are missing. Arguments go to pytest.
# With the one argument `bench`, it runs benchmarks/bench_agents.py instead.
#   RUNTIMES=DIR     use the npm prefixes DIR/claude, DIR/codex, DIR/opencode and DIR/gemini
#   AGENT_SEEDS=10   ten times as many random cases, counted from AGENT_FIRST_SEED
#   RECORD=1         write what the programs did to tests/cases/
set -euo pipefail
cd "$(dirname "$0")/.."

# install NAME PACKAGE@VERSION
install() {
    local prefix=.tools/agents/$1
    [[ $(cat "$prefix/installed" 2>/dev/null) == "$2" ]] && return
    rm -rf "$prefix"
    mkdir -p "$prefix"
    npm install --prefix "$prefix" --loglevel=error --no-audit --no-fund --no-package-lock \
        --ignore-scripts "$2"
    echo "$2" >"$prefix/installed"
}

if [[ -z ${RUNTIMES:-} ]]; then
    install claude @anthropic-ai/claude-code@2.1.358
    install codex @openai/codex@0.177.4
    install opencode opencode-ai@1.19.5
    install gemini @google/gemini-cli@0.72.0
fi

# Claude Code's sandbox sees only /usr, so they must be there.
if [[ ! -x /usr/bin/bwrap || ! -x /usr/bin/zsh ]]; then
    if ((EUID == 0)); then as_root=(env); else as_root=(sudo env); fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=600 \
        bubblewrap zsh >/dev/null
fi

if [[ ${1:-} == bench ]]; then
    python=$(cd "$(dirname "${BENCH_PYTHON:-.venv/bin/python}")" && pwd)/python
    exec "$python" -m tests.agents.isolation "$python" -m benchmarks.bench_agents
fi

exec .venv/bin/python -m tests.agents.isolation \
    .venv/bin/pytest -q -rs -m external -o testpaths=tests/agents "$@"
