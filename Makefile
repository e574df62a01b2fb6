PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet

.PHONY: run test test-slow lint bench faults lock frameworks

# ARGS goes to the tool: make run ARGS="--port 9000", make test ARGS=tests/kernel
run: .venv/.runtime
	exec $(BIN)/kavach serve $(ARGS)

# A file's tests stay with one worker, so that they share its servers.
PYTEST := $(BIN)/pytest --dist loadfile --no-loadscope-reorder -rfEs --no-fold-skipped

test: .venv/.tools
	$(PYTEST) -n logical --maxprocesses 8 -m 'not slow' $(ARGS)

# A worker more than two cores have, since these spend much of their time waiting.
test-slow: .venv/.tools
	$(PYTEST) -n 3 -m slow $(ARGS)

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -r "$$home"' EXIT && \
		KAVACH_HOME=$$home DATABASE_URL= $(BIN)/kavach makemigrations --check --dry-run

bench: .venv/.tools
	$(BIN)/python -m benchmarks $(ARGS)

faults: .venv/.tools
	$(BIN)/python -m benchmarks.faults $(ARGS)

# The agent frameworks whose snippets the tests run. They cannot share an environment with Kavach.
frameworks:
	$(PYTHON) -m venv .venv/frameworks
	.venv/frameworks/bin/pip --disable-pip-version-check --quiet install --no-compile -r tests/mcp/frameworks.txt

# After a change to the dependencies in pyproject.toml. Needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) -o requirements.txt
	$(COMPILE) --all-extras -c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Kavach needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: requirements.txt pyproject.toml client/pyproject.toml | $(BIN)/python
	@echo "Installing Kavach into .venv; the first time takes a minute or two."
	$(PIP) install -r requirements.txt -e . -e ./client
	@touch $@

.venv/.tools: requirements-dev.txt .venv/.runtime
	$(PIP) install -r requirements-dev.txt
	@touch $@
