PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.extra-demo
	$(BIN)/nextbasket demo

test: $(VENV)/.extra-dev
	$(BIN)/python -m pytest -ra

lint: $(VENV)/.extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A stamp for each extra, so that pip runs once, and again when the requirements change.
$(VENV)/.extra-%: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("nextbasket needs Python 3.11 or later: make PYTHON=python3.11 ..." if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[$*]'
	touch $@
