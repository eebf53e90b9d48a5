#!/bin/sh
# Installs llama.cpp and a small chat model for test_language_model.py. Needs micromamba and python3.
# Each step leaves its result in place only when it has finished, so running this again resumes.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${SOULGIT_REAL:-.real}/llama"
cd "${SOULGIT_REAL:-.real}/llama"

if [ ! -f programs/installed ]; then
    if ! command -v micromamba >/dev/null; then
        echo "error: llama.cpp is installed with micromamba, which is not on PATH" >&2
        exit 1
    fi
    rm -rf programs
    micromamba create --yes --quiet --prefix "$PWD/programs" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
    touch programs/installed
fi

if [ ! -f model.gguf ]; then
    python3 -m venv --clear converter
    converter/bin/pip install --quiet gguf huggingface_hub ml_dtypes numpy safetensors
    HF_HOME="$PWD/converter/downloads" converter/bin/python "$here/make_gguf.py" \
        HuggingFaceTB/SmolLM2-135M-Instruct model.partial
    mv model.partial model.gguf
    rm -rf converter
fi
