PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: $(BIN)/symspot
	$(BIN)/symspot demo

test: $(BIN)/symspot
	$(BIN)/pytest -q

lint: $(BIN)/symspot
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/symspot: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
