PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV ?= .venv
# `make test EXTRAS=dev,torch,ray` also runs the tests of those extras.
EXTRAS ?= dev

# Nothing is compiled. Spectral Python is the one dependency without a wheel, and it is pure Python.
INSTALL = $(VENV)/bin/uv pip install --python $(VENV)/bin/python --system-certs --quiet \
	--constraints constraints.txt --only-binary :all: --no-binary spectral --editable
PRINT_VERSION = -c 'import sysconfig; print(sysconfig.get_python_version())'

.PHONY: demo serve test lint lint-python lint-pages check-python

demo: $(VENV)/installed
	$(VENV)/bin/bonaface demo

serve: $(VENV)/installed-service
	$(VENV)/bin/bonaface serve

test: $(VENV)/installed-$(EXTRAS)
	$(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: lint-python lint-pages

lint-python: $(VENV)/installed-$(EXTRAS)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Only this target needs Node.js.
lint-pages: node_modules/installed
	npm run --silent lint

$(VENV)/installed: pyproject.toml constraints.txt | $(VENV)/bin/uv
	$(INSTALL) .
	touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt | $(VENV)/bin/uv
	$(INSTALL) ".[$*]"
	touch $@

$(VENV)/bin/uv: | check-python
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --only-binary :all: uv

check-python:
	@wanted=$$($(PYTHON) $(PRINT_VERSION)) || { \
		echo "bonaface needs Python $(PYTHON_VERSION), and $(PYTHON) does not run."; \
		echo "Install it with your package manager, 'pyenv install $(PYTHON_VERSION)' or 'uv python install $(PYTHON_VERSION)'."; \
		echo "If you have it under another name, add PYTHON=/path/to/python to this command."; \
		exit 1; \
	} >&2; \
	if [ -e $(VENV)/pyvenv.cfg ] && [ "$$($(VENV)/bin/python $(PRINT_VERSION))" != "$$wanted" ]; then \
		echo "$(VENV) was made by another Python than $$wanted. Remove it with 'rm -r $(VENV)', and try again." >&2; \
		exit 1; \
	fi

node_modules/installed: package.json
	npm install --no-audit --no-fund
	touch $@
