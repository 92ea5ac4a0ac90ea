PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The folder that holds data/site/mmz4281 and data/ukraine-1992-2002.csv.
DATA = $(or $(BACKTESTER_TEST_DATA),$(error Set BACKTESTER_TEST_DATA to the folder of real data))
BENCHMARKS ?= replay prices implied_grid command loading streams rules discover fitness dixon_coles weka journal page explorer

.PHONY: demo test lint docs pictures bench reproduce

demo: $(VENV)/installed
	$(BIN)/backtest run ga cost-sensitive svm favourite --demo --stake fixed:1 --stake kelly

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n 2

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	set -e; for platform in linux win32 darwin; do $(BIN)/mypy --platform $$platform; done
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(BIN)/python -m scripts.api_page

pictures: $(VENV)/installed-dev
	$(BIN)/python -m scripts.pictures

bench: .venv-bench/installed
	test -d "$(DATA)"
	set -e; for name in $(BENCHMARKS); do .venv-bench/bin/python -m benchmarks.$$name; done

reproduce: $(VENV)/installed
	$(BIN)/backtest reproduce svm --data "$(DATA)/data/site/mmz4281" --output reports \
		--ukraine "$(DATA)/data/ukraine-1992-2002.csv"
	$(BIN)/backtest reproduce cost-sensitive --data "$(DATA)/data/site/mmz4281" --output reports

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

# The peers are not dependencies, so they get an environment of their own.
.venv-bench/installed: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q -e . -r benchmarks/peers.txt
	.venv-bench/bin/pip install -q --no-deps pysubgroup==0.9.0
	touch $@
