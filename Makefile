PYTHON ?= python3
BIN := .venv/bin
TOOLS := .tools

.PHONY: demo test lint

demo: .venv/product
	$(BIN)/symspot demo

test: .venv/development $(TOOLS)
	PATH="$(CURDIR)/$(TOOLS)/bin:$$PATH" $(BIN)/pytest -q -rs

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/development: .venv/product
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# An S3 server, Compose to check deploy/, and the driver of Firefox.
# Tests that lack a program are skipped, and say which.
$(TOOLS):
	@if command -v micromamba >/dev/null; then \
	    micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge minio-server docker-compose geckodriver; \
	else echo "There is no micromamba to install minio, docker-compose and geckodriver with; using those on PATH, if any."; fi
