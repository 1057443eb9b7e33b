PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-fast test-model test-browser test-install lint reference

demo: $(VENV)/.product
	$(BIN)/reason-tree solve chess "2r3k1/pp3ppp/8/3N4/8/8/PP3PPP/6K1 w" --gain 2 -o $(VENV)/demo.json
	$(BIN)/reason-tree verify $(VENV)/demo.json

test: $(VENV)/.tools
	$(BIN)/pytest -q -n auto --dist worksteal

test-fast: $(VENV)/.tools
	$(BIN)/pytest -q -n auto -m "not slow and not model and not browser and not install"

test-model: $(VENV)/.tools
	scripts/with-model $(BIN)/pytest -q -m model

test-browser: $(VENV)/.tools
	$(BIN)/pytest -q -m browser

# NEWEST_PYTHON names a second interpreter to install on.
test-install: $(VENV)/.tools
	$(BIN)/pytest -q -n 2 --dist worksteal -m install

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(VENV)/.tools
	$(BIN)/python scripts/reference.py
	$(BIN)/python scripts/surface.py

$(VENV)/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e .
	touch $@

# Dependency groups need pip 25.1.
$(VENV)/.tools: $(VENV)/.product
	$(BIN)/pip install -q --disable-pip-version-check "pip>=25.1"
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e ".[all]" --group dev
	touch $@
