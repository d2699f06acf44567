# Each target sets up the environment that it needs.

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test oldest lint docs check format

demo: .venv/.base
	$(BIN)/arena tournament spread

test: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# The oldest release of each dependency that pyproject.toml allows, and no torch.
oldest: .venv-oldest/.base
	.venv-oldest/bin/pytest -q tests/test_install.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	mkdir -p build
	$(BIN)/python -m typer arena.cli utils docs --name arena --output build/commands.md
	$(BIN)/mkdocs build

check: lint docs test oldest

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/.base

.venv-oldest/.base: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	sed -n '/^dependencies/,/^]/ s/ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' $< > $(@D)/oldest.txt
	$(@D)/bin/pip install -q --no-compile -r $(@D)/oldest.txt pytest hypothesis -e .
	touch $@
