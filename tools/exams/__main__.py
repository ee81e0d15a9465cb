"""Draw an exam from the question bank, and write it to _build/exams/SEED."""

import argparse
import re
import secrets
import shlex
import shutil
from pathlib import Path
from typing import get_args

from tools.exams.canvas import render_qti
from tools.exams.exam import Exam, QuestionKind, draw_exam
from tools.exams.moodle import render_moodle_xml
from tools.exams.papers import render_key, render_paper
from tools.exams.templates import list_chapters
from tools.paths import ROOT

SEED_BITS = 63


def parse_chapters(text: str) -> list[int]:
    available = list_chapters()
    chapters: set[int] = set()
    for part in re.split(r"[,\s]+", re.sub(r"\s*[-–]\s*", "-", text).strip(", ")):
        bounds = re.fullmatch(r"(\d+)(?:-(\d+))?", part)
        first, last = (int(bounds[1]), int(bounds[2] or bounds[1])) if bounds else (0, 0)
        if not available[0] <= first <= last <= available[-1]:
            raise argparse.ArgumentTypeError(
                f"expected numbers or ranges from {available[0]} to {available[-1]}, "
                f"such as 1-6,9; got {part!r}"
            )
        chapters.update(range(first, last + 1))
    return sorted(chapters)


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.exams", description=__doc__)
    parser.add_argument(
        "--chapters", type=parse_chapters, default=list_chapters(), help="such as 1-6,9 (all)"
    )
    parser.add_argument("--variants", type=int, default=3, help="the number of papers (3)")
    parser.add_argument("--seed", type=int, help="a whole number (drawn at random)")
    parser.add_argument(
        "--questions", type=int, help="the number on a paper (12, or one for each chapter)"
    )
    parser.add_argument("--kind", choices=get_args(QuestionKind.__value__), default="calculator")
    parser.add_argument("--title", type=lambda text: " ".join(text.split()), default="Exam")
    return parser


def render_files(exam: Exam) -> dict[str, bytes]:
    # The byte order mark makes Excel read the key as UTF-8.
    files = {
        "key.csv": render_key(exam).encode("utf-8-sig"),
        "canvas-qti.zip": render_qti(exam),
        "moodle.xml": render_moodle_xml(exam),
    }
    for index, label in enumerate(exam.paper_labels):
        for name, with_solutions in [("papers/paper", False), ("solutions/solutions", True)]:
            page = render_paper(exam, index, with_solutions=with_solutions)
            files[f"{name}-{label}.html"] = page.encode()
    return files


def write_files(files: dict[str, bytes], output_directory: Path) -> None:
    if output_directory.exists():
        shutil.rmtree(output_directory)
    for name, content in files.items():
        path = output_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def main(argv: list[str] | None = None, parent_directory: Path = ROOT / "_build/exams") -> None:
    parser = create_parser()
    options = parser.parse_args(argv)
    if not options.title:
        parser.error("title must not be empty")
    if options.seed is None:
        options.seed = secrets.randbits(SEED_BITS)
    try:
        exam = draw_exam(
            options.chapters,
            options.seed,
            variant_count=options.variants,
            question_count=options.questions,
            kind=options.kind,
            title=options.title,
        )
    except ValueError as error:
        parser.error(str(error))
    settings = vars(options) | {
        "chapters": ",".join(map(str, options.chapters)),
        "questions": len(exam.items),
    }
    command = f"{parser.prog} {shlex.join(f'--{name}={v}' for name, v in settings.items())}"
    output_directory = parent_directory / str(options.seed)
    write_files(render_files(exam) | {"seed.txt": f"{command}\n".encode()}, output_directory)
    print(f"{output_directory}: papers {', '.join(exam.paper_labels)}, {len(exam.items)} questions")
    print(f"The seed is {options.seed}. Keep it private: it reproduces the answers.")


if __name__ == "__main__":
    main()
