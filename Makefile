PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
# The release that the tests are run with.
TORCH ?= torch==2.13.0

.PHONY: install develop demo test lint benchmarks detector-benchmarks people-benchmarks

install: .venv/installed
develop: .venv/developing

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/developing: .venv/installed
	$(PIP) '$(TORCH)' --editable '.[dev,train]'
	touch $@

demo: install
	$(BIN)/cranelab run demo

test: develop
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 -q

lint: develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: develop
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.hole_accuracy
	$(BIN)/python -m benchmarks.landing

detector-benchmarks: develop
	$(BIN)/python -m benchmarks.lbp_speed
	$(BIN)/python -m benchmarks.lbp_table
	$(BIN)/python -m benchmarks.yolo_accuracy
	$(BIN)/python -m benchmarks.backbones

people-benchmarks: develop
	$(BIN)/python -m benchmarks.people_speed
	$(BIN)/python -m benchmarks.people_accuracy
	$(BIN)/python -m benchmarks.guard
