IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
# The first of these that is new enough, unless PYTHON names one.
CANDIDATES := python3 python3.13 python3.12 python3.11 python3.14 python
PYTHON ?= $(or $(shell for each in $(CANDIDATES); do $$each $(IS_NEW_ENOUGH) && echo $$each && break; done),python3)
BIN := .venv/bin
PYTORCH_BIN := .venv-pytorch/bin
UV := $(BIN)/python -I explorer/engines/mirrors.py $(BIN)/uv
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
COMPILE := $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
# A Space adds extras of Gradio, which bound these more tightly than our lock does.
LEFT_TO_GRADIO := pydantic starlette uvicorn

.PHONY: run test test-pytorch quick lint docs notebooks screenshot lock deploy

# An engine that cannot be installed says why on the page, so that failure does not stop it.
run: .venv/installed
	-$(BIN)/tokenizer-explorer engines install 4.57-slow 4.33-slow
	$(BIN)/python app.py

# The tests in a browser run alone, since a starved browser passes its time limits.
test: .venv/installed
	$(BIN)/tokenizer-explorer engines install
	$(BIN)/pytest $(PARALLEL) --ignore tests/page --ignore tests/notebook
	$(BIN)/pytest tests/page tests/notebook

test-pytorch: .venv-pytorch/installed
	$(PYTORCH_BIN)/pytest tests/pytorch

quick: lint
	CI= $(BIN)/pytest -m 'not slow' $(PARALLEL) --quiet -r fE explorer tests

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/generate.py

notebooks: .venv/installed
	$(BIN)/pytest --overwrite notebooks

screenshot: .venv/installed
	$(BIN)/python -m docs.screenshot

lock: .venv/installed
	$(COMPILE) --extra dev pyproject.toml -o requirements.lock
	$(COMPILE) --no-deps $(LEFT_TO_GRADIO:%=--no-emit-package %) --constraints requirements.lock pyproject.toml -o requirements.txt

# Uploads the last commit, so nothing untracked can leave this machine.
deploy: .venv/installed
	@test -n "$(SPACE)" || { echo "Name the Space: make deploy SPACE=me/tokenizer-explorer"; exit 2; }
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && git archive HEAD | tar -x -C "$$folder" && \
	$(BIN)/hf upload "$(SPACE)" "$$folder" . --repo-type space --private

# An environment that was left half-made, or by another Python than PYTHON, is made anew.
.venv/installed: requirements.lock pyproject.toml
	@if ! { $(BIN)/python $(IS_NEW_ENOUGH) && $(BIN)/python -m pip --version >/dev/null 2>&1 \
		&& { [ -f $@ ] || [ "$$($(BIN)/python -V)" = "$$($(PYTHON) -V)" ]; }; }; then \
		$(PYTHON) $(IS_NEW_ENOUGH) || { echo "This needs Python 3.11 or later, and $(PYTHON) is not that." \
			"Install one, or name it: make run PYTHON=/path/to/python3.12" >&2; exit 2; }; \
		$(PYTHON) -m venv --clear .venv; \
	fi
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.lock --editable .
	$(BIN)/python -m compileall -q explorer
	touch $@

# pip installs PyTorch, since only pip's settings can name a place that has the CPU build.
# Without such a setting, Linux gets the CUDA build, which takes several gigabytes.
.venv-pytorch/installed: .venv/installed tests/pytorch/requirements.txt
	$(BIN)/python -m venv --clear .venv-pytorch
	$(PYTORCH_BIN)/python -m pip install --quiet --no-compile --constraint tests/pytorch/requirements.txt torch
	$(UV) pip install --quiet --compile-bytecode --python $(PYTORCH_BIN)/python \
		--requirements requirements.lock --requirements tests/pytorch/requirements.txt --editable .
	touch $@
