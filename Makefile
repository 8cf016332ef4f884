PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
EXAMPLES := bed_exit ward

.PHONY: demo test test-all test-slow test-gpu test-lowest test-newest tools renderer lint kb reference setup swipl

demo: setup
	$(BIN)/logipar demo

# One thread each: two test processes already fill two cores.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 -m "not slow"

test-all: lint test test-slow test-newest

test-slow: setup tools renderer
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal -m slow

# The quick tests, on the lowest version of each direct dependency that pyproject.toml allows.
# Old releases call what their own newer dependencies have deprecated, which is no fault.
test-lowest: swipl
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --python $(LOWEST)/bin/python --resolution lowest-direct --editable '.[dev]'
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest -q -n 2 -m "not slow" -W ignore::DeprecationWarning

# Video, cameras, `watch`, a ward and Prolog, from the built wheel, on the newest Python and dependencies.
test-newest: setup tools
	sh scripts/test-newest.sh tests/data/video tests/monitor/cameras tests/evaluation/watching tests/cli/test_watch.py \
	    tests/cli/test_rotate.py tests/perception/people/test_starter.py tests/perception/people/test_backends.py tests/test_first_day.py

# With the Python on the PATH, whose torch sees the GPU. It needs this package's libraries, pytest and hypothesis.
test-gpu:
	$(PYTHON) -c "import sys, torch; sys.exit(0 if torch.cuda.is_available() else 'torch finds no GPU.')"
	$(PYTHON) -m pytest -q -k "not compile_for_an_h100" tests/nn tests/training/test_device.py tests/training/teaching/test_end_to_end.py \
	    tests/perception/people/test_backends.py
	$(PYTHON) -m benchmarks.backbone gpu
	$(PYTHON) -m benchmarks.speed rule_layer whole_fit swin
	LOGIPAR_FUSED=1 $(PYTHON) -m benchmarks.speed whole_fit

tools: setup
	@for name in chromium ffmpeg openssl; do command -v $$name >/dev/null || sh scripts/install.sh $$name $$name || exit 1; done
	@PATH="$$PATH:/usr/sbin" command -v mosquitto >/dev/null || sh scripts/install.sh mosquitto mosquitto
	@PATH="$$PATH:.venv/tools/bin" command -v mediamtx >/dev/null || sh scripts/install-mediamtx.sh

# For scripts/wards. The package needs none of it.
renderer: setup
	@for name in libegl1 libgl1 libgl1-mesa-dri; do dpkg -s $$name >/dev/null 2>&1 || sh scripts/install.sh $$name mesa || exit 1; done
	@$(BIN)/python -c "import importlib.metadata as m; m.version('anny'), m.version('moderngl')" 2>/dev/null || $(BIN)/pip install --quiet --editable '.[renders]'

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kb: setup
	for name in $(EXAMPLES); do \
	    $(BIN)/logipar export-rules rules/$$name.toml --format prolog --module $$name --out kb/$$name.pl && \
	    $(BIN)/logipar export-rules rules/$$name.toml --format problog --out kb/$$name.plp || exit 1; \
	done
	$(BIN)/logipar export-rules rules/fall.toml --format problog-worlds --out kb/fall_worlds.plp

reference: setup
	$(BIN)/python -m scripts.reference

setup: swipl .venv/installed

swipl:
	@command -v swipl >/dev/null || sh scripts/install.sh swi-prolog-nox swi-prolog

.venv/installed: pyproject.toml
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || sh scripts/install.sh python3-venv python
	@$(PYTHON) -c "import sys; sys.exit('Python 3.11 or later is needed. Try: make PYTHON=python3.12' * (sys.version_info < (3, 11)) or 0)"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
