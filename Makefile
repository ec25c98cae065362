# Each target sets up what it needs. PYTHON may be any of 3.10 to 3.13.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
WORKERS ?= 2
SIDE_BY_SIDE := --numprocesses=$(WORKERS) --dist=loadfile --no-loadscope-reorder
TESTS := test quick-test tensorflow-test

# Each worker has one core, on which more threads only spin. tests/test_commands.py gives
# TensorFlow all of its own again.
$(TESTS): export OMP_NUM_THREADS = 1
$(TESTS): export OPENBLAS_NUM_THREADS = 1
$(TESTS): export TF_NUM_INTRAOP_THREADS = 1

.PHONY: install demo $(TESTS) wheel-test lint bench

install: $(VENV)/.installed

demo: install
	$(BIN)/python run_classifier.py --task=demo --model=albert_base

test: lint
	$(BIN)/python -m pytest $(SIDE_BY_SIDE)

quick-test: install
	$(BIN)/python -m pytest $(SIDE_BY_SIDE) -m "not real and not slow and not trains"

# The quick tests, and those that train: what CI runs again on the second TensorFlow.
tensorflow-test: install
	$(BIN)/python -m pytest $(SIDE_BY_SIDE) -m "not real and not slow" --hypothesis-profile=brief

wheel-test: install
	.ci/check-wheel $(VENV)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# SECTIONS may name some of the benchmarks.
bench: install .venv-peers/.installed
	$(BIN)/python -m benchmarks $(SECTIONS)

.venv-peers/.installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@

# uv installs the many packages in a fraction of pip's time, but does not know of a mirror that pip
# is set up for.
$(VENV)/.installed: setup.py offenselab_lite/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 10) <= sys.version_info < (3, 14) else \
	  "offenselab needs Python 3.10 to 3.13. Name one: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]' \
	  || $(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
