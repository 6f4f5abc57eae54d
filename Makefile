PYTHON ?= python3
BIN := .venv/bin
SAMPLES := wirebrain-examples

.PHONY: run test bench

run: .venv/installed
	$(BIN)/wirebrain examples $(SAMPLES)
	$(BIN)/wirebrain train $(SAMPLES)/digits.csv -o $(SAMPLES)/digits.brain
	$(BIN)/wirebrain evaluate $(SAMPLES)/digits.brain $(SAMPLES)/digits-test.csv
	$(BIN)/wirebrain predict $(SAMPLES)/digits.brain $(SAMPLES)/digits-test.csv -o $(SAMPLES)/answers.csv
	head -n 6 $(SAMPLES)/answers.csv

test: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
