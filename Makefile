PYTHON ?= python3
BIN := .venv/bin
OXLINT := npx --yes oxlint@1
# PyPI has the other two hosts, but only an older Codex.
CODEX := @openai/codex@0.177.3

.PHONY: run demo test lint bench soak

run: .venv/.run
	$(BIN)/wakeledger serve

demo: .venv/.run
	$(BIN)/wakeledger demo

# Compiled first, since the tests start the program hundreds of times.
test: .venv/.dev .venv/.codex
	$(BIN)/python -m compileall -q commands projections eventstore
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(OXLINT) --deny-warnings commands projections tests

bench: .venv/.dev .venv/.codex
	set -e; for script in tests/bench/bench_*.py; do $(BIN)/python -m tests.bench.$$(basename $$script .py); done

soak: .venv/.dev
	SOAK=1 $(BIN)/pytest -n 2 --timeout 0 -m soak

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.run

# Without npm, the tests that need Codex skip.
.venv/.codex: Makefile | $(BIN)/python
	if command -v npm >/dev/null; then npm install --silent --prefix .venv --no-save $(CODEX) && touch $@; fi
