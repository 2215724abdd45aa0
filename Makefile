SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.PHONY: install demo test lint bench

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

install: .venv/installed

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q zst
	touch $@

demo: install
	@PATH="$(BIN):$$PATH" $(MAKE) --no-print-directory -j2 -C examples/demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers get an environment of their own, since they pin other versions of our libraries.
PEERS ?= $(CURDIR)/benchmarks/out/peers
BENCH ?= everything

$(PEERS)/installed: benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --disable-pip-version-check -c constraints.txt -r $<
	touch $@

bench: install $(PEERS)/installed
	@PATH="$(BIN):$$PATH" PEERS=$(PEERS) python benchmarks/$(BENCH).py $(ARGS)
