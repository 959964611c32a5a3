PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run run-rq test lint

run: .venv/installed
	$(BIN)/spanloop serve --port $(PORT)

run-rq: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" bash scripts/run-rq.sh --port $(PORT)

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@if command -v npm >/dev/null; then $(MAKE) --no-print-directory node_modules/.package-lock.json && npm run check; \
	else echo "SKIPPED: the JavaScript checks need Node.js and npm"; test "$$CI" != true; fi

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("Spanloop needs Python 3.11 or newer. Try: make PYTHON=python3.11 run" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
