PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

# Watches a room, a bathroom, and the first room again on another path, in a memory that is thrown away afterwards.
demo: .venv/installed
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(BIN)/hippocam watch examples/demo.mp4 --memory "$$folder" && \
	$(BIN)/hippocam ask "$$folder" "How many chairs are there?" "How many bathtubs?" "How many pianos?"

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hippocam needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@
