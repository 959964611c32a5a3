PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run run-rq test lint bench bench-speed bench-accuracy

run: .venv/installed
	$(BIN)/spanloop serve --port $(PORT)

run-rq: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" bash scripts/run-rq.sh --port $(PORT)

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# docs/performance.md says what CORPORA must hold, and how long these take.
BENCH = $(BIN)/python -m bench
corpora = $(or $(CORPORA),$(error Name the folder of corpora: make $@ CORPORA=FOLDER))

bench:
	$(MAKE) -j1 bench-speed bench-accuracy

bench-speed: .venv/installed-dev
	$(BIN)/python -c 'import en_core_web_sm' 2>/dev/null || $(BIN)/python -m spacy download en_core_web_sm
	$(BENCH).server $(corpora)/wikigold/train.jsonl
	$(BENCH).million $(corpora)
	$(BENCH).prediction $(corpora)
	$(BENCH).rescoring $(corpora)
	$(BENCH).rounds $(corpora)
	$(BENCH).screen --documents 2000
	$(BENCH).formats time
	$(BENCH).pdfs long --source $(corpora)/kleister-nda/pdfs

bench-accuracy: .venv/installed-dev
	$(BENCH).accuracy $(corpora)
	$(BENCH).thorough $(corpora) --seconds 330
	$(BENCH).sentiment $(corpora) --seconds 330
	$(BENCH).loop $(corpora) --seeds 1
	OMP_NUM_THREADS=1 $(BENCH).fields $(corpora) --seconds 720
	$(BENCH).sources taught $(corpora)
	$(BENCH).sources loop $(corpora) none teacher --minutes 5
	$(BENCH).sources loop $(corpora) none poor --encoder sentence-transformers/all-MiniLM-L6-v2
	$(BENCH).sources receipts $(corpora)
	$(BENCH).mistakes $(corpora)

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

# pip does this for any install but an editable one.
COMPILE = $(BIN)/python -m compileall -q spanloop server worker

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	$(COMPILE)
	touch $@ .venv/installed

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
