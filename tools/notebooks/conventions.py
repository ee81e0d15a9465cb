"""The rules of CONTRIBUTING.md. Each takes a notebook and yields a message for each violation."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from nbformat import NotebookNode

from tools.notebooks.reader import (
    describe_cell,
    get_figure_field,
    get_prose,
    get_tags,
    get_visible_outputs,
    is_image,
)
from tools.publish.slides import CONTENT_TYPES, get_content_type, render_content

MIN_FIGURES = 4
MIN_EXERCISES = 8
MIN_SELF_CHECKS = 3
MIN_SLIDES = 8
MIN_ALT_WORDS = 8
MAX_TITLE_LENGTH = 60
MAX_POINTS = 3
MAX_POINT_LENGTH = 120
EXERCISE_KINDS = ("plot", "derivation", "output", "open")
NON_SLIDE_TAGS = {"solution", "self-check", "remove-cell"}
KNOWN_TAGS = {"exercise", "slide", "remove-input", *NON_SLIDE_TAGS}
MYST_PATTERN = re.compile(r"^\s*(?:```+|~~~+)\{|^\s*:::|(?<!`)\{[a-z:-]+\}`[^`\s]|^\(\S+\)=$", re.M)
CODE_PATTERN = re.compile(r"```.*?```|`[^`]*`", re.S)
MATH_PATTERN = re.compile(r"\$\$.+?\$\$|\$(?!\s)(?:(?!\n\n)[^$])+(?<!\s)\$(?!\d)", re.S)
SELF_CHECK_PATTERN = re.compile(
    r"\*\*Check yourself\.\*\* \S.*\n\n<details><summary>Answer</summary>\n\n\S.*\n\n</details>",
    re.S,
)


FIT_CALL_PATTERN = re.compile(
    r"cl\.(ols|ols_from_summary|logit|glm|multinomial|ordinal|independence)\(|\.fit\(|Table2x2\("
)


def parse_chapter_number(notebook: NotebookNode) -> int:
    title = re.match(r"# (\d+)\. \S", notebook.cells[0].source)
    return int(title[1]) if title else 0


def count_tagged_cells(notebook: NotebookNode, tag: str) -> int:
    return sum(tag in get_tags(cell) for cell in notebook.cells)


def is_nonblank_string(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def estimate_rendered_length(text: str) -> int:
    """Estimate the rendered character count of `text`. A TeX command counts as 1."""
    return len(re.sub(r"[$`*{}^]", "", re.sub(r"\\[a-zA-Z]+ ?", "x", text)))


def check_opening(notebook: NotebookNode) -> Iterator[str]:
    if not parse_chapter_number(notebook):
        yield "the first cell must begin with a title such as '# 4. ANOVA is a regression'"
    opening_text = "\n\n".join(cell.source for cell in notebook.cells[:2])
    if not re.match(r"[^\n]*\n+> ", opening_text):
        yield "the opening box, a blockquote, must directly follow the title"


def check_execution(notebook: NotebookNode) -> Iterator[str]:
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for expected_count, cell in enumerate(code_cells, start=1):
        if cell.execution_count is None:
            yield (
                f"{describe_cell(cell)} has no execution_count: "
                "run python -m tools.notebooks.refresh"
            )
        elif cell.execution_count != expected_count:
            yield (
                f"{describe_cell(cell)} was run out of order: run python -m tools.notebooks.refresh"
            )
        if any(
            output.output_type == "error" or output.get("name") == "stderr"
            for output in cell.outputs
        ):
            yield f"{describe_cell(cell)} has an error or stderr output"
        if re.search(r"#\s*(NBVAL_|PYTEST_VALIDATE_)", cell.source):
            yield f"{describe_cell(cell)} opts out of nbval"


def check_cell_tags(notebook: NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        for tag in sorted(get_tags(cell) - KNOWN_TAGS):
            yield f"{describe_cell(cell)} has the tag {tag!r}; use one of {sorted(KNOWN_TAGS)}"
        if "remove-cell" in get_tags(cell) and not re.search(r"\bassert|\.assert_", cell.source):
            yield f"{describe_cell(cell)} has the tag 'remove-cell' but no assertion"


def check_plain_markdown(notebook: NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        if cell.cell_type == "raw" or MYST_PATTERN.search(get_prose(cell)):
            yield f"{describe_cell(cell)}: JupyterLab does not render MyST syntax or raw cells"
        # Alt text is not Markdown, so a dollar sign there needs no backslash.
        is_code = cell.cell_type == "code"
        text = get_figure_field(cell, "figure", "caption") if is_code else cell.source
        if "$" in MATH_PATTERN.sub("", CODE_PATTERN.sub("", text).replace(r"\$", "D")):
            yield (
                rf"{describe_cell(cell)}: "
                r"write a dollar sign as \$, and math as $x$ with no padding"
            )


def check_figures(notebook: NotebookNode) -> Iterator[str]:
    prefix = f"fig-{parse_chapter_number(notebook):02}-"
    names = []
    for cell in notebook.cells:
        if not any(map(is_image, get_visible_outputs(cell))):
            if get_figure_field(cell, "figure", "caption"):
                yield f"{describe_cell(cell)} has a caption but shows no image"
            continue
        if len(cell.outputs) > 1:
            # The site would repeat the caption under each output.
            yield (
                f"{describe_cell(cell)} "
                "must show one image and nothing else; end it with plt.show()"
            )
        alt, caption = (
            get_figure_field(cell, "image", "alt"),
            get_figure_field(cell, "figure", "caption"),
        )
        if len(alt.split()) < MIN_ALT_WORDS or alt == caption:
            yield f"{describe_cell(cell)} needs its own alt text, of {MIN_ALT_WORDS} words or more"
        if not caption.strip():
            yield f"{describe_cell(cell)} needs a caption"
        if re.match(r"\W*Fig(ure|\.) \d", caption):
            yield f"{describe_cell(cell)}: omit the number from the caption; the site adds it"
        name = get_figure_field(cell, "figure", "name")
        if not re.fullmatch(prefix + "[a-z0-9-]+", name) or name in names:
            yield f"{describe_cell(cell)} needs a unique name, such as '{prefix}slug'"
        names.append(name)
    if len(names) < MIN_FIGURES:
        yield f"{len(names)} figures; a chapter needs {MIN_FIGURES} or more"


def check_self_checks(notebook: NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        if "self-check" in get_tags(cell):
            if cell.cell_type != "markdown" or not SELF_CHECK_PATTERN.fullmatch(
                cell.source.strip()
            ):
                yield f"{describe_cell(cell)} must follow the self-check layout in CONTRIBUTING.md"
        elif "**Check yourself" in cell.source:
            yield f"{describe_cell(cell)} needs the tag 'self-check'"
    if (self_check_count := count_tagged_cells(notebook, "self-check")) < MIN_SELF_CHECKS:
        yield f"{self_check_count} self-checks; a chapter needs {MIN_SELF_CHECKS} or more"


def check_choices(notebook: NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        if (choices := cell.metadata.get("choices")) is None:
            continue
        if "self-check" not in get_tags(cell):
            yield f"{describe_cell(cell)} has choices, so it needs the tag 'self-check'"
        if not 2 <= len({choice.get("text") for choice in choices}) == len(choices) <= 4:
            yield f"{describe_cell(cell)} needs 2 to 4 choices with distinct texts"
        if sum("feedback" not in choice for choice in choices) != 1:
            yield f"{describe_cell(cell)} needs 'feedback' on every choice but the right one"
        texts = [text for choice in choices for text in choice.values()]
        if not all(is_nonblank_string(text) and "\n" not in text for text in texts):
            yield f"{describe_cell(cell)} needs one line in each field of its choices"


def check_model_slide(notebook: NotebookNode) -> Iterator[str]:
    if not any(
        cell.metadata.get("slide", {}).get("show") in ("code", "both")
        and FIT_CALL_PATTERN.search(cell.source)
        for cell in notebook.cells
    ):
        yield "no slide shows the call that fits the model; give one 'show': 'code' or 'both'"


def check_exercises(notebook: NotebookNode) -> Iterator[str]:
    cells = [cell for cell in notebook.cells if "remove-cell" not in get_tags(cell)]
    exercise_count, section = 0, ""
    for cell, next_cell in zip(cells, [*cells[1:], None], strict=True):
        text = CODE_PATTERN.sub("", cell.source) if cell.cell_type == "markdown" else ""
        if "exercise" in get_tags(cell):
            exercise_count += 1
            heading = f"### Exercise {parse_chapter_number(notebook)}.{exercise_count}"
            if not re.match(re.escape(heading) + r"\b", text):
                yield f"{describe_cell(cell)} must be Markdown that begins '{heading}'"
            if section != "Exercises":
                yield f"{describe_cell(cell)} must be under '## Exercises'"
            if next_cell is None or "solution" not in get_tags(next_cell):
                yield f"{describe_cell(cell)} must be followed by cells tagged 'solution'"
        elif re.search(r"^#+ Exercise \d", text, re.M):
            yield f"{describe_cell(cell)} needs the tag 'exercise'"
        if "solution" in get_tags(cell) and re.search(r"^#+ ", text, re.M):
            yield f"{describe_cell(cell)}: a heading in a solution would break its <details>"
        section = [section, *re.findall(r"^## (.*\S)", text, re.M)][-1]
    for previous_cell, cell in pairwise(cells):
        if "solution" in get_tags(cell) and not get_tags(previous_cell) & {"exercise", "solution"}:
            yield (
                f"{describe_cell(cell)} "
                "is a solution, but follows no exercise or other solution cell"
            )
    if exercise_count < MIN_EXERCISES:
        yield f"{exercise_count} exercises; a chapter needs {MIN_EXERCISES} or more"


def check_answers(notebook: NotebookNode) -> Iterator[str]:
    """A computing exercise has three parts: a request for `answer`, a hint, and an assignment."""
    cells = [cell for cell in notebook.cells if "remove-cell" not in get_tags(cell)]
    for index, cell in enumerate(cells):
        if "exercise" not in get_tags(cell):
            if "hint" in cell.metadata:
                yield f"{describe_cell(cell)} has a hint, which belongs on the exercise's own cell"
            continue
        solution_cells = takewhile(
            lambda next_cell: "solution" in get_tags(next_cell), cells[index + 1 :]
        )
        code = "\n".join(
            solution_cell.source
            for solution_cell in solution_cells
            if solution_cell.cell_type == "code"
        )
        requirements = {
            "a question that mentions `answer`": "`answer`" in cell.source,
            "a hint in its metadata": is_nonblank_string(cell.metadata.get("hint")),
            "a solution that assigns `answer`": re.search(r"^answer = ", code, re.M),
        }
        if any(requirements.values()):
            yield from (
                f"{describe_cell(cell)} needs {name}"
                for name, is_present in requirements.items()
                if not is_present
            )


def check_exercise_kinds(notebook: NotebookNode) -> Iterator[str]:
    kinds = {cell.metadata.get("kind") for cell in notebook.cells if "exercise" in get_tags(cell)}
    for kind in sorted(kinds - {None, *EXERCISE_KINDS}):
        yield f"an exercise has the kind {kind!r}; use one of {EXERCISE_KINDS}"
    for kind in EXERCISE_KINDS:
        if kind not in kinds:
            yield f"no exercise has the kind {kind!r} in its metadata"


def check_further_reading(notebook: NotebookNode) -> Iterator[str]:
    last_section = notebook.cells[-1].source.rpartition("## ")[2]
    if not last_section.startswith("Further reading\n") or "(bibliography.md#" not in last_section:
        yield "the last section must be '## Further reading', with links to bibliography.md"


def find_slide_errors(cell: NotebookNode) -> Iterator[str]:
    slide = cell.metadata.get("slide", {})
    title, points = slide.get("title"), slide.get("points", [])
    if conflicting_tags := get_tags(cell) & NON_SLIDE_TAGS:
        yield f"cannot also have the tag {min(conflicting_tags)!r}"
    if unknown_keys := set(slide) - {"title", "points", "show", "layout"}:
        yield f"has the key {min(unknown_keys)!r}; use 'title', 'points', 'show', 'layout'"
    if (
        not is_nonblank_string(title)
        or "\n" in title
        or estimate_rendered_length(title) > MAX_TITLE_LENGTH
    ):
        yield f"needs a title of one line, with {MAX_TITLE_LENGTH} characters at most"
    if (
        not isinstance(points, list)
        or len(points) > MAX_POINTS
        or not all(map(is_nonblank_string, points))
    ):
        yield f"needs its points as a list of {MAX_POINTS} strings at most"
    elif any(estimate_rendered_length(point) > MAX_POINT_LENGTH for point in points):
        yield f"has a point of more than {MAX_POINT_LENGTH} characters"
    if (content_type := get_content_type(cell)) not in CONTENT_TYPES[cell.cell_type]:
        yield f"cannot show {content_type!r}; use one of {CONTENT_TYPES[cell.cell_type]}"
    elif not (points if content_type == "points" else render_content(cell)):
        yield f"has no {content_type} to show"


def check_slides(notebook: NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        if "slide" in get_tags(cell):
            yield from (
                f"the slide of {describe_cell(cell)} {error}" for error in find_slide_errors(cell)
            )
        elif "slide" in cell.metadata:
            yield f"{describe_cell(cell)} needs the tag 'slide'"
    if (slide_count := count_tagged_cells(notebook, "slide")) < MIN_SLIDES:
        yield f"{slide_count} slides; a chapter needs {MIN_SLIDES} or more"


RULES = [
    check_opening,
    check_execution,
    check_cell_tags,
    check_plain_markdown,
    check_figures,
    check_self_checks,
    check_choices,
    check_exercises,
    check_answers,
    check_exercise_kinds,
    check_further_reading,
    check_slides,
    check_model_slide,
]
