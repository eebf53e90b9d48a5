#!/bin/sh
# Install the real runtimes that tests/real calls, each in its own environment.
# Usage: install-runtimes.sh [openclaw]     SOULGIT_REAL names the folder (default: .real)
set -eu

real=${SOULGIT_REAL:-.real}
mkdir -p "$real"
real=$(cd "$real" && pwd)

installed() { [ "$(cat "$real/$1/.installed" 2>/dev/null)" = "$2" ]; }

python_runtime() {
    installed "$1" "$2" && return
    if command -v uv >/dev/null; then
        uv venv --quiet --clear --python "${PYTHON:-python3}" "$real/$1"
        uv pip install --quiet --python "$real/$1/bin/python" "$2"
    else
        "${PYTHON:-python3}" -m venv --clear "$real/$1"
        "$real/$1/bin/python" -m pip install --quiet "$2"
    fi
    echo "$2" >"$real/$1/.installed"
}

openclaw() {
    installed openclaw "$1" && return
    mkdir -p "$real/openclaw"
    [ -x "$real/openclaw/node/bin/node" ] ||
        micromamba create --quiet --yes --prefix "$real/openclaw/node" --channel conda-forge 'nodejs>=24.16,<25'
    PATH="$real/openclaw/node/bin:$PATH" npm install --silent --ignore-scripts --prefix "$real/openclaw" "$1"
    echo "$1" >"$real/openclaw/.installed"
}

case "${1:-}" in
"" | openclaw) ;;
*) echo "usage: $0 [openclaw]" >&2 && exit 2 ;;
esac

python_runtime hermes hermes-agent==0.19.0
python_runtime nanobot nanobot-ai==0.3.5
[ -z "${1:-}" ] || openclaw openclaw@2026.9.6
