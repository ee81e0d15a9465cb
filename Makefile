# Each recipe is a plain Python command that also works without make: see CONTRIBUTING.md.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
STAMP := .venv/.installed

.PHONY: book test lint refresh student lab exam slides pdf browser bench

book: $(STAMP)
	$(BIN)/jupyter-book build . --all -W -n --keep-going
	$(BIN)/python -m tools.checks.site

test: $(STAMP)
	$(BIN)/python -m pytest -n auto --maxprocesses 4

lint: $(STAMP)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tools.checks.docstrings

refresh: $(STAMP)
	$(BIN)/python -m tools.notebooks.refresh

student: $(STAMP)
	$(BIN)/python -m tools.notebooks.student

# With MPLBACKEND set, the kernels would display no figures.
lab: $(STAMP)
	$(BIN)/python -m tools.notebooks.student --into work
	env -u MPLBACKEND $(BIN)/python -m jupyterlab work

# Only settings from the command line count: a SEED in the environment may be another program's.
exam_option = $(if $(filter command line,$(origin $1)),--$2="$$$1")
exam: $(STAMP)
	@$(BIN)/python -m tools.exams $(call exam_option,CHAPTERS,chapters) \
		$(call exam_option,VARIANTS,variants) $(call exam_option,SEED,seed) \
		$(call exam_option,QUESTIONS,questions) $(call exam_option,KIND,kind) \
		$(call exam_option,TITLE,title)

slides: $(STAMP)
	$(BIN)/python -m tools.publish.slides

pdf: $(STAMP)
	$(BIN)/python -m tools.publish.pdf

# In this order, so that the site links to the other two.
browser: slides pdf book
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist=load tests/browser

bench: $(STAMP)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[bench]"
	$(BIN)/python -m tools.benchmarks $(ARGS)

$(STAMP): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[book,lab,browser,dev]"
	touch $@
