PYTHON ?= python3
BIN := .venv/bin
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test quick lint docs notebooks lock deploy

# An engine that cannot be installed says why on the page, so that failure does not stop it.
run: .venv/installed
	-$(BIN)/tokenizer-explorer engines install 4.57-slow 4.33-slow
	$(BIN)/python app.py

# The tests in a browser run alone, since a starved browser passes its time limits.
test: .venv/installed
	$(BIN)/tokenizer-explorer engines install
	$(BIN)/pytest $(PARALLEL) --ignore tests/page --ignore tests/notebook
	$(BIN)/pytest tests/page tests/notebook

quick: lint
	CI= $(BIN)/python -m pytest -p tests.quick $(PARALLEL) --quiet -r fE explorer tests

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/generate.py

notebooks: .venv/installed
	$(BIN)/pytest --overwrite notebooks

lock: .venv/installed
	$(COMPILE) --extra dev pyproject.toml -o requirements.lock
	$(COMPILE) --no-deps --constraints requirements.lock pyproject.toml -o requirements.txt

# Uploads the last commit, so nothing untracked can leave this machine.
deploy: .venv/installed
	@test -n "$(SPACE)" || { echo "Name the Space: make deploy SPACE=me/tokenizer-explorer"; exit 2; }
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && git archive HEAD | tar -x -C "$$folder" && \
	$(BIN)/hf upload "$(SPACE)" "$$folder" . --repo-type space --private

.venv/installed: requirements.lock pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.lock --editable .
	$(BIN)/python -m compileall -q explorer
	touch $@
