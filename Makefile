# The version in .python-version if it is installed, because one optional library needs it.
PREFERRED_PYTHON := python$(shell cat .python-version)
DEFAULT_PYTHON := python3
BIN := .venv/bin
# On Windows, run make from a POSIX shell such as Git Bash.
ifeq ($(OS),Windows_NT)
PREFERRED_PYTHON := py -$(shell cat .python-version)
DEFAULT_PYTHON := python
BIN := .venv/Scripts
endif
PYTHON ?= $(shell $(PREFERRED_PYTHON) -c '' 2>/dev/null && echo $(PREFERRED_PYTHON) || echo $(DEFAULT_PYTHON))

.PHONY: run test lint benchmark

run: .venv/installed
	$(BIN)/swarmfish-tui

test: .venv/dev-installed
	$(BIN)/pytest -n 2 -q -m "not real_model"
	$(BIN)/pytest -q -m real_model

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e .
	touch $@

.venv/dev-installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ .venv/installed

benchmark: .venv/dev-installed .venv/oasis/installed
	$(BIN)/python -m benchmarks --oasis $(CURDIR)/.venv/oasis/bin/python

# OASIS needs Python 3.11 and older libraries. uv finds that interpreter, or downloads it.
.venv/oasis/installed: | .venv/dev-installed
	$(BIN)/uv venv --quiet --clear --seed --no-project --python 3.11 .venv/oasis
	.venv/oasis/bin/pip install -q torch==2.13.0 camel-oasis==0.2.5 camel-ai==0.2.78 openai==1.109.1 mcp==1.24.0
	touch $@
