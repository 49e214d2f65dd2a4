PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
NEW_ENOUGH := -c "import sys; sys.exit(sys.version_info < (3, 11))"

.PHONY: book test lowest lint experiments bench records claims lock clean

book: $(READY)
	$(BIN)/python -m analysis.publishing.book

# The tests read the built book. One thread each, since the workers already fill the cores.
test: export DRIFTBOOK_OFFLINE = 1
test: book
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist worksteal $(ARGS)

# The oldest libraries that pyproject.toml allows. Stored results need the locked ones, so the
# tests that recompute those stay out. So does the search, which needs the book's extras.
LOWEST := _build/lowest
lowest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis pytest pytest-xdist xlsxwriter xlwt
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(LOWEST)/bin/python -m pytest -n auto --dist worksteal \
		--ignore tests/book --ignore tests/experiments --ignore tests/publishing \
		--ignore tests/test_install.py --ignore analysis/publishing/search.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

experiments: $(READY)
	$(BIN)/python -m analysis.experiments $(ARGS)

bench: $(READY)
	$(BIN)/python -m bench $(ARGS)

claims: $(READY)
	$(BIN)/python -m analysis.publishing.ledger $(ARGS)

records: $(READY)
	$(BIN)/python -m analysis.publishing.book --record

lock: $(READY)
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

clean:
	rm -rf _build

$(READY): requirements.lock pyproject.toml
	@$(BIN)/python $(NEW_ENOUGH) 2>/dev/null || { rm -rf .venv; $(PYTHON) $(NEW_ENOUGH) \
		|| { echo "Driftbook needs Python 3.11 or later: make PYTHON=python3.11"; exit 1; }; \
		$(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--requirements requirements.lock --editable .
	touch $@
