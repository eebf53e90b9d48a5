PYTHON ?= python3
VENV ?= .venv
# The release that the entailment figures were measured with.
TORCH ?= 2.13.0
BIN := $(VENV)/bin
# The tests start soulgit many times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-real test-openclaw test-claude-code lint format docs bench

demo: $(VENV)/.installed
	$(BIN)/soulgit demo "$$(mktemp -d)/soulgit-demo"

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto

# Against the runtimes' own loaders, a real entailment model and llama.cpp. Needs micromamba and about 4 GB.
test-real: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet 'torch==$(TORCH)' --editable '.[meaning]'
	bash tests/real/install-runtimes.sh
	bash tests/real/install-llama.sh
	$(BIN)/pytest -rs -m real tests/real

test-openclaw: $(VENV)/.installed-dev
	bash tests/real/install-runtimes.sh openclaw
	$(BIN)/pytest -m real -k openclaw tests/real

test-claude-code: $(VENV)/.installed-dev
	bash tests/real/install-runtimes.sh claude-code
	$(BIN)/pytest -m real -k claude-code tests/real

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed

bench: $(VENV)/.installed
	$(BIN)/python tests/benchmarks/speed.py $(PARTS)

docs: $(VENV)/.installed
	$(BIN)/python docs/generate.py
