#!/bin/sh
# Install the real runtimes that tests/real calls, each in its own environment.
# Usage: install-runtimes.sh [openclaw] [claude-code]     SOULGIT_REAL names the folder (default: .real)
set -eu

real=${SOULGIT_REAL:-.real}
mkdir -p "$real"
real=$(cd "$real" && pwd)

installed() { [ "$(cat "$real/$1/.installed" 2>/dev/null)" = "$2" ]; }

python_runtime() {
    name=$1
    shift
    installed "$name" "$*" && return
    if command -v uv >/dev/null; then
        uv venv --quiet --clear --python "${PYTHON:-python3}" "$real/$name"
        uv pip install --quiet --python "$real/$name/bin/python" "$@"
    else
        "${PYTHON:-python3}" -m venv --clear "$real/$name"
        "$real/$name/bin/python" -m pip install --quiet "$@"
    fi
    echo "$*" >"$real/$name/.installed"
}

node_runtime() {
    name=$1
    package=$2
    shift 2
    installed "$name" "$package" && return
    mkdir -p "$real/$name" "$real/openclaw"
    [ -x "$real/openclaw/node/bin/node" ] ||
        micromamba create --quiet --yes --prefix "$real/openclaw/node" --channel conda-forge 'nodejs>=24.16,<25'
    PATH="$real/openclaw/node/bin:$PATH" npm install --silent "$@" --prefix "$real/$name" "$package"
    echo "$package" >"$real/$name/.installed"
}

for choice in "$@"; do
    case $choice in
    openclaw | claude-code) ;;
    *) echo "usage: $0 [openclaw] [claude-code]" >&2 && exit 2 ;;
    esac
done

# The packages after the first are what each gateway's chat channel needs.
python_runtime hermes hermes-agent==0.19.0 python-telegram-bot==22.6 aiohttp
python_runtime nanobot nanobot-ai==0.3.5 aiohttp
for choice in "$@"; do
    case $choice in
    openclaw) node_runtime openclaw openclaw@2026.9.6 --ignore-scripts ;;
    claude-code) node_runtime claude-code @anthropic-ai/claude-code@2.1.358 ;;
    esac
done
