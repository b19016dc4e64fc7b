PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt
# pip would compile on one core. Some packages hold files that are not meant to compile.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j 0 $(VENV)/lib || true

.PHONY: run ui test lint bench slow-test browser-test chaos cluster-test clean

run: $(VENV)/.islands  ## the main job; pass overrides as ARGS="problem=trees"
	$(BIN)/islands run $(ARGS)
	@echo "Or, from this folder: make ui"

ui: $(VENV)/.islands
	$(BIN)/islands ui $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m experiments.benchmarks $(ARGS)

slow-test: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m slow $(ARGS)

browser-test: $(VENV)/.dev $(VENV)/.browser
	tests/install chromium
	$(BIN)/pytest -m browser $(ARGS)

chaos: $(VENV)/.dev
	tests/install iproute2:ip
	unshare -rn sh -c 'ip link set lo up && exec $(BIN)/python tests/chaos.py $(or $(TRIALS),100)'

cluster-test: $(VENV)/.dev $(VENV)/.cluster  ## needs root, to make network namespaces
	tests/install iproute2:ip postgresql:pg_createcluster
	$(BIN)/pytest -m cluster $(ARGS)

clean:
	rm -rf $(VENV)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "islands needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.islands: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). This takes a minute or two, once."
	$(INSTALL) -e .
	@$(COMPILE)
	@touch $@

# An extra of pyproject.toml.
$(VENV)/.%: $(VENV)/.islands
	$(INSTALL) -e '.[$*]'
	@$(COMPILE)
	@touch $@
