PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
NEW_ENOUGH := -c "import sys; sys.exit(sys.version_info < (3, 15))"
# One thread each, since the workers already fill the cores.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist worksteal

.PHONY: book quick test lint experiments bench records claims lock clean

book: $(READY)
	$(BIN)/python -m driftbook.publishing.book

test quick: export DRIFTBOOK_OFFLINE = 1

# The tests read the built book.
test: book
	$(PYTEST) $(ARGS)

quick: $(READY)
	$(PYTEST) -q --ignore tests/book -m "not (slow or chapter or wheel or browser or needs)" $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

experiments: $(READY)
	$(BIN)/python -m driftbook.audit $(ARGS)

bench: $(READY)
	$(BIN)/python -m bench $(ARGS)

claims: $(READY)
	$(BIN)/python -m driftbook.audit.ledger $(ARGS)

records: $(READY)
	$(BIN)/python -m driftbook.publishing.book --record

lock: $(READY)
	$(BIN)/uv pip compile pyproject.toml --extra dev --upgrade --universal --python-version 3.15 \
		--no-header --no-annotate --quiet --output-file requirements.lock

clean:
	rm -rf _build

$(READY): requirements.lock pyproject.toml
	@$(BIN)/python $(NEW_ENOUGH) 2>/dev/null || { rm -rf .venv; $(PYTHON) $(NEW_ENOUGH) \
		|| { echo "Driftbook needs Python 3.15 or later: make PYTHON=python3.15"; exit 1; }; \
		$(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--requirements requirements.lock --editable .
	touch $@
