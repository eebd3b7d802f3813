PYTHON ?= python3
BIN := .venv/bin
export DISSENT_LABEL_STUDIO_BIN ?= $(CURDIR)/.venv-label-studio/bin/label-studio

# Without a GPU, ask for torch's CPU build: on Linux the default one brings gigabytes of CUDA.
TORCH ?= torch==2.13.0
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
NEEDS_CPU_TORCH := $(shell [ "$$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && echo yes)

.PHONY: install demo test lint

install: .venv/installed

demo: .venv/installed .venv-label-studio/installed
	$(BIN)/dissent demo $(ARGS)

test: lint .venv-label-studio/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
ifdef NEEDS_CPU_TORCH
	@# First from wherever pip is set up to look, then from PyTorch's own index.
	$(BIN)/pip install --quiet --no-deps '$(TORCH)+cpu' 2>/dev/null || \
	$(BIN)/pip install --quiet --no-deps '$(TORCH)' --index-url $(TORCH_CPU_INDEX)
endif
	$(BIN)/pip install --quiet --editable '.[dev]'
	@# It pins Flask 1, so it cannot be a dependency.
	$(BIN)/pip install --quiet --no-deps label-studio-ml==1.0.9
	touch $@

# Label Studio pins an older RQ and SDK, so it gets an environment of its own.
.venv-label-studio/installed:
	$(PYTHON) -m venv .venv-label-studio
	.venv-label-studio/bin/pip install --quiet label-studio==1.23.2
	touch $@

# Secrets for docker-compose.yml. An existing file is left alone.
.env:
	umask 077 && $(PYTHON) -c "import re, secrets; print(end=re.sub(r'(?m)=$$', \
	lambda _: '=' + secrets.token_hex(20), open('.env.example').read()))" > $@
