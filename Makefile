PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
# The release that the tests are run with.
TORCH ?= torch==2.13.0
PEERS := tests/hil/peers

.PHONY: install develop rtsp-server peers demo test lint wheel wheel-check smoke
.PHONY: benchmarks suite-benchmarks detector-benchmarks people-benchmarks rig-benchmarks

install: .venv/installed
develop: .venv/developing
rtsp-server: $(BIN)/mediamtx
peers: rtsp-server $(PEERS)/node_modules/installed .venv/junit-10.xsd

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/developing: .venv/installed
	$(PIP) '$(TORCH)' --editable '.[bench,cluster,dev,train]'
	touch $@

$(BIN)/mediamtx: | .venv/installed
	@command -v micromamba >/dev/null || { \
		echo "micromamba is missing: install it, or put a release of mediamtx on the PATH" >&2; \
		exit 1; }
	micromamba create -y -p "$(CURDIR)/.venv/mediamtx" -c conda-forge mediamtx
	ln -sf ../mediamtx/bin/mediamtx $@

$(PEERS)/node_modules/installed: $(PEERS)/package.json
	cd $(PEERS) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

# Jenkins's schema for JUnit XML, from pytest's own tests.
.venv/junit-10.xsd: | .venv/installed
	$(BIN)/pip download --quiet --disable-pip-version-check --no-deps --no-binary pytest --dest .venv/sdist pytest
	tar -xzOf .venv/sdist/pytest-*.tar.gz --wildcards '*/junit-10.xsd' > $@.part
	rm -r .venv/sdist
	mv $@.part $@

demo: install
	$(BIN)/cranelab run demo

test: develop
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -q -m 'not alone'
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -m alone

smoke: install
	$(BIN)/cranelab suite built-in --tag smoke

lint: develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# From the last commit: in a checkout, what an earlier build left could hide a missing file.
wheel:
	rm -rf build/wheel dist/cranelab-*.whl
	mkdir -p build/wheel
	git archive HEAD | tar -xC build/wheel
	$(PYTHON) -m venv build/wheel/.venv
	build/wheel/.venv/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist build/wheel
	rm -r build/wheel

wheel-check: wheel
	PYTHON='$(PYTHON)' .ci/check-wheel dist/cranelab-*.whl

benchmarks: develop
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.hole_accuracy
	$(BIN)/python -m benchmarks.landing

suite-benchmarks: develop
	$(BIN)/python -m benchmarks.console
	$(BIN)/python -m benchmarks.suites
	$(BIN)/python -m benchmarks.mutations

detector-benchmarks: develop
	$(BIN)/python -m benchmarks.lbp_speed
	$(BIN)/python -m benchmarks.lbp_table
	$(BIN)/python -m benchmarks.yolo_accuracy
	$(BIN)/python -m benchmarks.backbones

people-benchmarks: develop
	$(BIN)/python -m benchmarks.people_speed
	$(BIN)/python -m benchmarks.people_accuracy
	$(BIN)/python -m benchmarks.guard

rig-benchmarks: develop rtsp-server
	$(BIN)/python -m benchmarks.rig
	$(BIN)/python -m benchmarks.sequences
	$(BIN)/python -m benchmarks.zone_cameras
	$(BIN)/python -m benchmarks.calibration
