"""The exam command, and its exports read back by the rules of each format."""

import csv
import html
import io
import shlex
import subprocess
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup

from tools.exams.__main__ import main, parse_chapters
from tools.exams.canvas import render_qti
from tools.exams.exam import draw_exam
from tools.exams.moodle import render_moodle_xml
from tools.exams.question import (
    DegenerateDrawError,
    Misconception,
    NumericKey,
    build_number_choices,
    build_numeric_key,
)
from tools.exams.templates import list_chapters, load_templates
from tools.exams.text import format_stem, render_html
from tools.paths import ROOT

TITLE = 'Week 3/4: <b>"odds"</b> & ends'


@pytest.fixture(scope="module")
def whole_bank():
    """An exam with every template."""
    count = sum(len(load_templates(chapter)) for chapter in list_chapters())
    options = {"variant_count": 2, "question_count": count, "kind": "mixed", "title": TITLE}
    return draw_exam(list_chapters(), 7, **options)


def run_command(directory, *arguments):
    main(list(arguments), directory)
    (exam_directory,) = directory.iterdir()
    paths = filter(lambda path: path.is_file(), exam_directory.rglob("*"))
    return {path.relative_to(exam_directory).as_posix(): path.read_bytes() for path in paths}


def extract_text(markup):
    """The visible characters, without the typographic differences between Markdown renderers."""
    text = BeautifulSoup(markup, "html.parser").text
    return "".join(text.translate(str.maketrans("‘’“”", "''\"\"")).replace("…", "...").split())


def list_responses(key):
    """Numeric responses on both sides of each limit, and whether each is correct."""
    unit = 10.0**-key.decimals
    offsets = {0: True, key.tolerance: True, key.tolerance + unit: False}
    return [
        (round(key.value + sign * offset, key.decimals), is_correct)
        for offset, is_correct in offsets.items()
        for sign in (-1, 1)
    ]


def evaluate_qti_condition(element, response):
    """Evaluate a QTI 1.2 `conditionvar`, whose children are joined by `and`."""
    results = [evaluate_qti_condition(child, response) for child in element]
    match element.tag.rpartition("}")[2]:
        case "conditionvar" | "and":
            return all(results)
        case "or":
            return any(results)
        case "other":
            return True
        case "varequal":
            return element.text == str(response)
        case "vargte":
            return response >= float(element.text)
        case "varlte":
            return response <= float(element.text)
    raise AssertionError(element.tag)


def score_qti_response(item, response):
    for condition in item.iterfind(".//{*}respcondition"):
        if evaluate_qti_condition(condition.find("{*}conditionvar"), response):
            if (score := condition.findtext("{*}setvar")) is not None:
                return float(score)
            if condition.get("continue") == "No":
                break
    return 0


def test_the_qti_package_marks_every_template_as_the_key_does(whole_bank):
    archive = ZipFile(io.BytesIO(render_qti(whole_bank)))
    manifest = ElementTree.fromstring(archive.read("imsmanifest.xml"))
    assert {file.get("href") for file in manifest.iterfind(".//{*}file")} <= set(archive.namelist())
    path = manifest.find(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file").get("href")
    assessment = ElementTree.fromstring(archive.read(path)).find("{*}assessment")
    assert assessment.get("title") == TITLE
    groups = assessment.findall("{*}section/{*}section")
    for group, exam_item in zip(groups, whole_bank.items, strict=True):
        assert group.findtext(".//{*}selection_number") == "1"
        for item, question in zip(group.findall("{*}item"), exam_item.variants, strict=True):
            stem = item.findtext("{*}presentation/{*}material/{*}mattext")
            assert extract_text(stem) == extract_text(render_html(format_stem(question)))
            solution = item.findtext("{*}itemfeedback[@ident='general_fb']//{*}mattext")
            assert extract_text(solution) == extract_text(render_html(question.solution))
            if isinstance(question.key, NumericKey):
                responses = list_responses(question.key)
            else:
                correct_text = extract_text(render_html(question.key.text))
                responses = [
                    (
                        label.get("ident"),
                        extract_text(label.findtext(".//{*}mattext")) == correct_text,
                    )
                    for label in item.iterfind(".//{*}response_label")
                ]
                assert len(responses) == len(question.key.choices)
                assert sum(is_correct for _, is_correct in responses) == 1
            for response, is_correct in responses:
                assert score_qti_response(item, response) == 100 * is_correct, item.get("title")


def test_the_moodle_file_marks_every_template_as_the_key_does(whole_bank):
    content = render_moodle_xml(whole_bank)
    assert content.startswith(b"<?xml version='1.0' encoding='UTF-8'?>\n<quiz>")
    elements = iter(ElementTree.fromstring(content))
    for number, item in enumerate(whole_bank.items, start=1):
        category = next(elements)
        assert category.get("type") == "category"
        assert category.findtext("category/text") == (
            f'$course$/top/Week 3//4: <b>"odds"<//b> & ends/Question {number:02}'
        )
        for question, element in zip(item.variants, elements, strict=False):
            assert element.findtext("name/text").startswith(item.template.name)
            stem = element.findtext("questiontext[@format='html']/text")
            assert stem == render_html(format_stem(question))
            (answer,) = element.findall("answer[@fraction='100']")
            if isinstance(question.key, NumericKey):
                assert element.get("type") == "numerical"
                value, tolerance = (float(answer.findtext(tag)) for tag in ("text", "tolerance"))
                for response, is_correct in list_responses(question.key):
                    assert (round(abs(response - value), 9) <= tolerance) == is_correct
            else:
                assert (element.get("type"), element.findtext("single")) == ("multichoice", "true")
                assert answer.findtext("text") == render_html(question.key.text)
                feedback = element.findall("answer[@fraction='0']/feedback/text")
                assert len(feedback) == len(question.key.choices) - 1
    assert next(elements, None) is None


def test_papers_solutions_and_key_agree(tmp_path):
    files = run_command(tmp_path, "--chapters=2,12-13", "--variants=2", f"--title={TITLE}")
    rows = list(csv.DictReader(io.StringIO(files["key.csv"].decode("utf-8-sig"))))
    assert [row["chapter"] for row in rows] == 2 * (4 * ["2"] + 4 * ["12"] + 4 * ["13"])
    for label in "AB":
        paper, solutions = (
            BeautifulSoup(files[name], "html.parser")
            for name in (f"papers/paper-{label}.html", f"solutions/solutions-{label}.html")
        )
        assert paper.h1.text == f"{TITLE}, paper {label}"
        assert not paper.select(".solution")
        paper_rows = [row for row in rows if row["paper"] == label]
        for row, blank, solved in zip(
            paper_rows, paper("section"), solutions("section"), strict=True
        ):
            answer = solved.select_one(".solution p").text.removeprefix("Answer: ")
            if row["tolerance"]:
                assert answer.replace("−", "-").partition(",")[0] == row["answer"]
            else:
                choice = blank.select("ol[type] li")["abcde".index(row["answer"])]
                assert answer == f"({row['answer']}) {choice.text}"


def test_a_drawn_seed_is_recorded_kept_from_students_and_reproducible(tmp_path):
    first, second = (run_command(tmp_path / name, "--chapters=4") for name in "ab")
    assert first["key.csv"] != second["key.csv"]
    arguments = shlex.split(first["seed.txt"].decode())[3:]
    repeated = run_command(tmp_path / "c", *arguments)
    archive = ZipFile(io.BytesIO(first.pop("canvas-qti.zip")))  # it holds timestamps
    assert first.items() <= repeated.items()
    seed = next(argument for argument in arguments if "seed" in argument).partition("=")[2]
    del first["seed.txt"]
    for content in [*first.values(), *map(archive.read, archive.namelist())]:
        assert seed not in html.unescape(content.decode())


def test_26_papers_have_distinct_variants():
    exam = draw_exam([2], 1, variant_count=26, kind="mixed")
    for item in exam.items:
        assert len(set(map(format_stem, item.variants))) == 26
        assert len({variant.key.text for variant in item.variants[:5]}) == 5


def test_the_default_exam_covers_every_chapter_without_a_computer():
    templates = [item.template for item in draw_exam(list_chapters(), 3).items]
    assert [template.chapter for template in templates] == list_chapters()
    assert not any(template.needs_computer for template in templates)


@pytest.mark.parametrize("text", ["1-3,9", "9 1 2 3", "01 – 03, 9,", "1-3,2,9"])
def test_chapters_are_read_as_people_type_them(text):
    assert parse_chapters(text) == [1, 2, 3, 9]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--chapters=25", "from 1 to 24, such as 1-6,9; got '25'"),
        ("--chapters=6-2", "got '6-2'"),
        ("--chapters=", "got ''"),
        ("--variants=0", "variants must be from 1 to 26; got 0"),
        ("--chapters=2 --questions=5", "questions must be from 1 to 4"),
        ("--seed=../x", "invalid int value"),
    ],
)
def test_a_bad_argument_names_the_valid_values(tmp_path, capsys, arguments, message):
    with pytest.raises(SystemExit):
        main(arguments.split(), tmp_path)
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_make_passes_only_command_line_settings(monkeypatch):
    monkeypatch.setenv("SEED", "1")
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    command = ["make", "-s", "exam", "STAMP=", "BIN=echo ", "CHAPTERS=1 2", "TITLE=Term's end"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert output.split("tools.exams ")[1] == "--chapters=1 2 --title=Term's end\n"


def test_a_draw_is_rejected_if_a_mistake_is_near_the_key():
    assert build_numeric_key(2.004, 2, mistakes=[2.1]) == NumericKey(2.0, 0.02, 2)
    with pytest.raises(DegenerateDrawError):
        build_numeric_key(2.004, 2, mistakes=[2.03])
    with pytest.raises(DegenerateDrawError):
        build_number_choices(0.51, {Misconception("A", "B"): 0.52}, 2)
