#!/usr/bin/env bash
# Installs four real editors under .tools/, packages the VS Code extension, and drives them all.
# Needs micromamba and npm, and installs Debian's chromium if there is none. Arguments go to pytest.
#   SCREENSHOTS=docs   retake the manual's pictures
set -euo pipefail
cd "$(dirname "$0")/.."
tools="$PWD/.tools"

# install NAME PACKAGE...: a conda-forge environment, made anew when its list of packages changes.
install() {
    local prefix="$tools/$1"
    shift
    [[ -f "$prefix/.packages" && "$(<"$prefix/.packages")" == "$*" ]] && return
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
    echo "$*" >"$prefix/.packages"
}

install neovim 'nvim=0.12'
install helix 'helix=25.07' tmux
install emacs 'emacs=30'
install vscode 'code-server=4.114'

if ! command -v chromium >/dev/null; then
    if ((EUID == 0)); then as_root=(env); else as_root=(sudo env); fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=600 \
        chromium fonts-dejavu-core >/dev/null
fi

(
    cd editors/vscode
    npm install --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error
    npm run --silent check
    npm run --silent package
)

exec .venv/bin/pytest -q -m external tests/editors "$@"
