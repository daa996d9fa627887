# `make demo` and `make test` need only Python 3.11+ and make: each installs what it uses in .venv.

PYTHON ?= python3
SMALL_MODEL = hf/HuggingFaceTB/SmolLM2-135M-Instruct,name=SmolLM2-135M,max_tokens=64
MODEL ?= $(SMALL_MODEL)
STOCKFISH := $(shell PATH="$$PATH:/usr/games"; command -v "$${CHESSEVAL_STOCKFISH:-stockfish}")
ENGINES = --model stockfish,depth=1,name=Stockfish-depth-1 --model stockfish,name=Stockfish-depth-12
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt $(PIP_FLAGS)

# Through the environment, a spec reaches the command as it was typed.
export MODEL

.PHONY: demo test quick gate lint install install-local install-all

demo: $(if $(filter hf/%,$(MODEL)),install-local,install)
	$(BIN)/chesseval run advice --limit 40 -q --model "$$MODEL" --model random $(if $(STOCKFISH),$(ENGINES))
	@printf '\nTo read every reply beside the board:\n\n    $(BIN)/chesseval view\n\n'

# One worker more than CI has cores, because many tests wait on a server.
test: .venv/.dev
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

# The tests that start no heavy process. tests/conftest.py marks the others by their fixtures.
# Without bytecode, each worker would rewrite every test's assertions in every run.
quick: .venv/.dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 -m "not slow" $(ARGS)

# The project's own regression gate. `make gate ARGS=--snapshot-update` records it anew.
gate: install
	$(BIN)/chesseval run fresh --model random --model stockfish --sample 2 --gate strict --no-cache -q $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.base
install-local: .venv/.local
install-all: .venv/.all

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "chesseval needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	@touch $@

.venv/.dev .venv/.local: .venv/.%: .venv/.base
	$(INSTALL) --editable '.[$*]'
	@touch $@

.venv/.all: .venv/.base
	$(INSTALL) --editable '.[coach,train,dev]'
	@touch $@ .venv/.dev .venv/.local
