PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
TOOLS := .tools
WITH_TOOLS := PATH="$(CURDIR)/$(TOOLS)/bin:$$PATH"

.PHONY: demo test lint

demo: .venv/product
	$(BIN)/symspot demo

test: .venv/development $(TOOLS)/bin/biome
	$(WITH_TOOLS) $(BIN)/pytest -q -rs --numprocesses 2 --dist loadfile

lint: .venv/development $(TOOLS)/bin/biome
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(WITH_TOOLS) biome lint --error-on-warnings

.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/development: .venv/product
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# An S3 server, Compose to check deploy/, the driver of Firefox, and the linter of the page's JavaScript.
# Tests that lack a program are skipped, and say which.
PROGRAMS := minio-server docker-compose geckodriver biome=2.4
$(TOOLS)/bin/biome:
	@if command -v micromamba >/dev/null; then \
	    micromamba create --yes --quiet --prefix "$(CURDIR)/$(TOOLS)" --channel conda-forge $(PROGRAMS); \
	else echo "There is no micromamba to install $(PROGRAMS) with; using those on PATH, if any."; fi
