# Each target first sets up .venv from requirements.lock, so a new machine needs only Python and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock

.PHONY: demo test test-slow lint bench lock

demo: .venv/.product
	@$(BIN)/tallybayes demo $(if $(DATA),"$(DATA)") $(if $(TARGET),--target "$(TARGET)")

test: .venv/.test
	$(BIN)/python -m pytest

test-slow: .venv/.test
	$(BIN)/python -m pytest -m slow

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(if $(DATA),,$(error Give the folder of corpora that docs/data.md describes: make bench DATA=folder))
	$(BIN)/python -m benchmarks "$(DATA)" $(ARGS)

lock: .venv/.product
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --group test --group bench --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	@touch $@

.venv/.test: .venv/.product
	$(INSTALL) --editable ".[serve,spark]" --group test
	@touch $@

.venv/.bench: .venv/.test
	$(INSTALL) --group bench
	@touch $@
