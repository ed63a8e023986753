PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
SOURCES := setup.py pyproject.toml $(wildcard src_pyx/*)

.PHONY: demo test lint checked sanitize windows installs clean

demo: $(VENV)/.built
	$(BIN)/csg demo

test: $(VENV)/.developed
	$(BIN)/pytest

lint: $(VENV)/.developed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint src_pyx/*.pyx src_pyx/*.pxd
	$(BIN)/mypy
	$(BIN)/check-jsonschema --builtin-schema vendor.github-workflows .github/workflows/*.yml

# These two install a variant build (see setup.py) under build/, and run the tests on it from there.
variant = rm -rf build/$(1)-site && CSG_BUILD=$(1) $(BIN)/pip install -q --no-deps --target build/$(1)-site . \
	&& cd build/$(1)-site && PYTHONPATH=$$PWD $(2) $(abspath $(BIN))/pytest $(addprefix $(CURDIR)/,$(3))

checked: $(VENV)/.developed
	$(call variant,checked,,tests)

# Python never frees some of its memory, so leak detection is off. Needs GCC.
SANITIZERS = LD_PRELOAD="$(shell $(CC) -print-file-name=libasan.so) $(shell $(CC) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTEST_ADDOPTS=--capture=sys
sanitize: $(VENV)/.developed
	$(call variant,sanitized,$(SANITIZERS),tests/kernels tests/engine tests/corpus tests/vectors tests/training/test_train.py)

windows: $(VENV)/.developed
	tests/wine/run

installs:
	PYTHON=$(PYTHON) tests/installs

clean:
	rm -rf build dist csg.egg-info $(VENV)
	find csg -name '*.so' -delete

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.developed: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install -q -e '.[test,lint]'
	touch $@ $(VENV)/.built
