PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
BENCH := $(CURDIR)/.tools/bench/bin
FUZZ_SECONDS ?= 180
BENCHMARKS ?= $(patsubst benchmarks/bench_%.py,%,$(wildcard benchmarks/bench_*.py))
export PATH := $(BIN):$(PATH)
# The tests start the commands hundreds of times; without bytecode each start compiles them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test check docs bench test-agents test-packaging test-editors test-gateway test-omnicore test-s3 test-versions fuzz

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch .venv/base $@

demo: .venv/base
	@examples/demo.sh

test: .venv/dev
	$(BIN)/pytest -q -n auto

check: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	$(BIN)/python docs/generate.py

test-agents: .venv/dev
	scripts/test-agents.sh

test-packaging: .venv/dev
	scripts/test-packaging.sh

test-editors: .venv/dev
	scripts/test-editors.sh

test-gateway: .venv/dev
	scripts/test-gateway.sh

test-omnicore:
	scripts/test-omnicore.sh

test-s3: .venv/dev
	scripts/test-s3.sh

test-versions: .venv/dev
	scripts/test-versions.sh

fuzz: .venv/dev
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m tests.fuzz $(FUZZ_SECONDS)

# An ordinary install, since an editable one starts more slowly than what users run.
bench:
	$(PYTHON) -m venv .tools/bench
	rm -rf build
	$(BENCH)/python -m pip install --quiet '.[mcp]' agnix check-jsonschema
	@printf '| Benchmark | Measured | Target | Verdict | Detail |\n|---|---|---|---|---|\n'
	@for name in $(BENCHMARKS); do case $$name in \
		agents) $(BENCH)/python -m pip install --quiet pytest && \
			BENCH_PYTHON=$(BENCH)/python scripts/test-agents.sh bench;; \
		history) scripts/test-omnicore.sh bench;; \
		*) $(BENCH)/python -m benchmarks.bench_$$name;; \
	esac || exit; done
