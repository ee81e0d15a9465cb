"""Each rule accepts a valid chapter and reports a violation in an invalid one."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tools.notebooks import conventions as rules

SELF_CHECK_SOURCE = (
    "**Check yourself.** Why?\n\n<details><summary>Answer</summary>\n\nSo.\n\n</details>"
)
# Cell indices in the `chapter` fixture.
TITLE, FIGURE, SELF_CHECK, SLIDE, SECTION, EXERCISE, SOLUTION = 0, 1, 5, 8, 16, 17, 18
CODE_EXERCISE, CODE_SOLUTION, READING = -3, -2, -1


def make_markdown_cell(source, *tags, **metadata):
    return new_markdown_cell(source, metadata={"tags": list(tags), **metadata})


def make_slide_fields(*tags, **options):
    options = {"title": "An idea", "points": ["A point."], **options}
    return {"metadata": {"tags": ["slide", *tags], "slide": options}}


def make_figure_cell(number):
    options = {
        "image": {"alt": "Points that rise steadily from left to right."},
        "figure": {"caption": "A trend.", "name": f"fig-04-{number}"},
    }
    outputs = [new_output("display_data", {"image/png": ""})]
    return new_code_cell(
        "plot()", execution_count=number, outputs=outputs, metadata={"mystnb": options}
    )


@pytest.fixture
def chapter():
    cells = [make_markdown_cell("# 4. Title\n\n> It costs \\$5, or $x$.")]
    cells += [make_figure_cell(number) for number in range(1, 5)]
    cells[2].source = "cl.ols(formula, data)"
    cells[2].metadata.update(make_slide_fields(show="code")["metadata"])
    cells += [make_markdown_cell(SELF_CHECK_SOURCE, "self-check") for _ in range(3)]
    cells += [new_markdown_cell("Prose.", **make_slide_fields()) for _ in range(7)]
    cells += [new_markdown_cell("Prose.")]
    cells += [make_markdown_cell("## Exercises")]
    for number, kind in enumerate([*rules.EXERCISE_KINDS, None, None, None], start=1):
        cells += [
            make_markdown_cell(f"### Exercise 4.{number}", "exercise", kind=kind),
            make_markdown_cell("So.", "solution"),
        ]
    cells += [
        make_markdown_cell("### Exercise 4.8\n\nStore it in `answer`.", "exercise", hint="Add."),
        new_code_cell("answer = 1 + 1", execution_count=5, metadata={"tags": ["solution"]}),
        make_markdown_cell("## Further reading\n\n- [A book](bibliography.md#a-book)"),
    ]
    return new_notebook(cells=cells)


@pytest.mark.parametrize("rule", rules.RULES)
def test_a_valid_chapter_passes(chapter, rule):
    assert list(rule(chapter)) == []


@pytest.mark.parametrize(
    ("rule", "index", "overrides", "message"),
    [
        (rules.check_opening, TITLE, {"source": "# Title\n\n> Box"}, "must begin with a title"),
        (rules.check_opening, TITLE, {"source": "# 4. Title\n\nText"}, "opening box"),
        (rules.check_execution, FIGURE, {"execution_count": None}, "no execution_count"),
        (rules.check_execution, FIGURE, {"execution_count": 7}, "out of order"),
        (
            rules.check_execution,
            FIGURE,
            {"outputs": [new_output("stream", name="stderr")]},
            "stderr",
        ),
        (rules.check_execution, FIGURE, {"outputs": [new_output("error")]}, "an error"),
        (rules.check_execution, FIGURE, {"source": "# NBVAL_SKIP"}, "opts out"),
        (rules.check_cell_tags, FIGURE, {"metadata": {"tags": ["nbval-skip"]}}, "has the tag"),
        (rules.check_cell_tags, FIGURE, {"metadata": {"tags": ["remove-cell"]}}, "no assertion"),
        (rules.check_plain_markdown, TITLE, {"source": "```{note}\nx\n```"}, "MyST"),
        (rules.check_plain_markdown, TITLE, {"source": "See {numref}`fig`"}, "MyST"),
        (rules.check_plain_markdown, TITLE, {"source": "From $5 to $6"}, "dollar sign"),
        (rules.check_figures, FIGURE, {"metadata": {}}, "alt text"),
        (rules.check_figures, FIGURE, {"metadata": {}}, "needs a caption"),
        (rules.check_figures, FIGURE, {"metadata": make_figure_cell(2).metadata}, "unique name"),
        (rules.check_figures, FIGURE, {"outputs": make_figure_cell(1).outputs * 2}, "one image"),
        (rules.check_figures, FIGURE, {"outputs": []}, "3 figures"),
        (
            rules.check_self_checks,
            SELF_CHECK,
            {"source": SELF_CHECK_SOURCE.replace("\n\n", "\n")},
            "layout",
        ),
        (rules.check_self_checks, SELF_CHECK, {"metadata": {}}, "needs the tag"),
        (rules.check_choices, SELF_CHECK, {"metadata": {"choices": [{"text": "A"}]}}, "2 to 4"),
        (rules.check_choices, SELF_CHECK, {"metadata": {"choices": [{}, {}]}}, "but the right"),
        (rules.check_model_slide, 2, {"source": "plot()"}, "no slide shows the call"),
        (rules.check_exercises, SECTION, {"source": "## Summary"}, "under '## Exercises'"),
        (rules.check_exercises, EXERCISE, {"source": "### Exercise 4.12"}, "'### Exercise 4.1'"),
        (rules.check_exercises, EXERCISE, {"metadata": {}}, "7 exercises"),
        (rules.check_exercises, EXERCISE, {"metadata": {}}, "follows no exercise"),
        (rules.check_exercises, SOLUTION, {"metadata": {}}, "must be followed"),
        (rules.check_exercises, SOLUTION, {"source": "#### Part a"}, "break its <details>"),
        (rules.check_self_checks, SELF_CHECK, {"metadata": {}}, "2 self-checks"),
        (rules.check_answers, CODE_EXERCISE, {"source": "### Exercise 4.8"}, "needs a question"),
        (rules.check_answers, CODE_EXERCISE, {"metadata": {"tags": ["exercise"]}}, "needs a hint"),
        (rules.check_answers, CODE_SOLUTION, {"source": "answer == 2"}, "needs a solution"),
        (rules.check_answers, CODE_SOLUTION, {"cell_type": "markdown"}, "needs a solution"),
        (rules.check_answers, EXERCISE, {"source": "Store it in `answer`."}, "needs a solution"),
        (rules.check_answers, SOLUTION, {"metadata": {"hint": "Add."}}, "exercise's own cell"),
        (rules.check_exercise_kinds, EXERCISE, {"metadata": {}}, "the kind 'plot'"),
        (
            rules.check_exercise_kinds,
            EXERCISE,
            {"metadata": {"tags": ["exercise"], "kind": "essay"}},
            "has the kind 'essay'",
        ),
        (rules.check_further_reading, READING, {"source": "## Sources\n"}, "last section"),
        (rules.check_further_reading, READING, {"source": "## Further reading\n"}, "with links"),
        (rules.check_slides, SLIDE, {"metadata": {}}, "7 slides"),
        (rules.check_slides, SLIDE, {"metadata": {"slide": {}}}, "needs the tag"),
        (rules.check_slides, SLIDE, {"metadata": {"tags": ["slide"]}}, "needs a title"),
        (rules.check_slides, SLIDE, make_slide_fields(title="x" * 61), "needs a title"),
        (rules.check_slides, SLIDE, make_slide_fields("solution"), "cannot also have"),
        (rules.check_slides, SLIDE, make_slide_fields(bullets=[]), "has the key 'bullets'"),
        (rules.check_slides, SLIDE, make_slide_fields(points="So"), "as a list"),
        (rules.check_slides, SLIDE, make_slide_fields(points=["So."] * 4), "as a list"),
        (rules.check_slides, SLIDE, make_slide_fields(points=["x" * 121]), "more than 120"),
        (rules.check_slides, SLIDE, make_slide_fields(points=[]), "no points"),
        (rules.check_slides, SLIDE, make_slide_fields(show="code"), "cannot show 'code'"),
        (rules.check_slides, SLIDE, make_slide_fields(show="math"), "no math"),
        (rules.check_slides, SLIDE, make_slide_fields(show="table"), "no table"),
        (rules.check_slides, FIGURE, {**make_slide_fields(), "outputs": []}, "no output"),
    ],
)
def test_an_invalid_chapter_fails(chapter, rule, index, overrides, message):
    chapter.cells[index].update(overrides)
    assert message in "\n".join(rule(chapter))


def test_title_length_counts_a_tex_command_as_one_character(chapter):
    chapter.cells[SLIDE].update(make_slide_fields(title=r"$\varepsilon$ " * 20))
    assert list(rules.check_slides(chapter)) == []
