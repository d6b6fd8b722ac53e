PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
RAPIDFUZZ := 4.1.0

.PHONY: demo test test-all test-slow test-rapidfuzz test-servers test-windows test-arm test-ptx
.PHONY: fuzz gpu lint docs bench

demo: .venv/has-package
	$(BIN)/howfar dedupe examples/museums.csv --on name,city --id id

test: .venv/has-dev
	$(BIN)/pytest -q -n auto --dist loadgroup

# K chooses tests by name, as in `make test-all K=cosine`.
test-all: .venv/has-dev
	$(BIN)/pytest -q -n auto --dist loadgroup -m "not servers" -k "$(K)"

# What `test-all` adds to `test`.
test-slow: .venv/has-dev
	$(BIN)/pytest -q -n auto --dist loadgroup -m "slow and not servers" --durations 15

# RapidFuzz's own tests, against howfar.compat. docs/switching.md explains the three left out.
test-rapidfuzz: .venv/has-dev .venv/rapidfuzz
	cd .venv/rapidfuzz && PYTHONPATH=$(CURDIR)/tests/compat ../bin/pytest -q -c /dev/null \
		--rootdir . -p as_rapidfuzz tests/test_fuzz.py tests/test_process.py tests/test_utils.py \
		-k "not marks_is_native and not not_same_length and not (length_skip and None1)"

# pip would compile the source that it downloads.
.venv/rapidfuzz: | $(BIN)/pip
	$(BIN)/pip install -q hypothesis unearth rapidfuzz==$(RAPIDFUZZ)
	$(BIN)/unearth rapidfuzz==$(RAPIDFUZZ) --no-binary --download .venv > /dev/null
	mkdir $@
	tar -xf .venv/rapidfuzz-$(RAPIDFUZZ).tar.gz -C $@ --strip-components 1 rapidfuzz-$(RAPIDFUZZ)/tests

# Needs micromamba, and Debian's mediawiki, php-cli and php-sqlite3.
test-servers: .venv/has-dev .venv/opensearch
	OPENSEARCH_PREFIX=$(CURDIR)/.venv/opensearch $(BIN)/pytest -q -m servers

.venv/opensearch: | $(BIN)/pip
	micromamba create -q -y -p $(CURDIR)/$@ -c conda-forge opensearch

# The scripts say what they need. The Cortex-A72 lacks the dot product of bytes.
test-windows: .venv/has-dev
	.ci/windows -m pytest -q -n auto --dist loadgroup

test-arm: .venv/has-dev
	.ci/arm -m pytest -q tests/simd/test_instructions.py
	QEMU_CPU=cortex-a72 .ci/arm -m pytest -q tests/simd/test_instructions.py -k "emul or int8 or sketch"

# An environment of its own, since the extra needs an older NumPy.
test-ptx: .venv/cuda/ready
	.venv/cuda/bin/pytest -q -n auto tests/engines/gpu_kernels.py

.venv/cuda/ready: pyproject.toml
	$(PYTHON) -m venv .venv/cuda
	.venv/cuda/bin/pip install -q -e . "numba-cuda[cu12]" "numpy<2.5" mpmath pytest pytest-xdist
	touch $@

fuzz: .venv/has-dev
	HOWFAR_ROUNDS=20000 NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n auto -m "" \
		tests/items/test_odd_inputs.py tests/cli/test_damaged_files.py

gpu: .venv/has-dev .venv/has-cuda
	$(BIN)/pip install -q torch
	HOWFAR_GPU=1 $(BIN)/pytest -q -m "" tests/engines/gpu_promises.py
	$(BIN)/python -m benchmarks gpu --threads 1

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/python docs/metric_table.py
	$(BIN)/python docs/reference.py

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-package: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
