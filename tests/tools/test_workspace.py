"""Updating a student's directory: tools/notebooks/student/workspace.py."""

import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tools.notebooks.student import workspace
from tools.notebooks.student.workspace import MANIFEST_NAME, compute_fingerprint, update_workspace

NAME = "01-a.ipynb"


def render_notebook(*sources, **cell_fields):
    cells = [new_code_cell(source, id=f"c{i}", **cell_fields) for i, source in enumerate(sources)]
    return nbformat.writes(new_notebook(cells=cells))


FIRST, SECOND, THIRD = (render_notebook(f"version = {number}") for number in (1, 2, 3))
EDITED = render_notebook("version = 1", "answer = 42")
OUTPUTS = [new_output("stream", text="1")]


def read_files(directory):
    return {path.name: path.read_text() for path in directory.glob("[!.]*")}


@pytest.fixture
def directory(tmp_path):
    assert update_workspace({NAME: FIRST}, tmp_path) == ["Added 1 files"]
    return tmp_path


@pytest.mark.parametrize(
    "saved_text", [FIRST, render_notebook("version = 1", "", outputs=OUTPUTS, execution_count=3)]
)
def test_an_unedited_notebook_is_replaced_only_when_the_chapter_changes(directory, saved_text):
    (directory / NAME).write_text(saved_text)
    assert update_workspace({NAME: FIRST}, directory) == []
    assert read_files(directory) == {NAME: saved_text}
    assert update_workspace({NAME: SECOND}, directory) == [f"Updated {NAME}"]
    assert read_files(directory) == {NAME: SECOND}


@pytest.mark.parametrize("edited_text", [EDITED, "{not JSON", "[]", ""])
def test_a_new_version_goes_beside_an_edited_notebook_once(directory, edited_text):
    (directory / NAME).write_text(edited_text)
    assert update_workspace({NAME: FIRST}, directory) == []
    assert update_workspace({NAME: SECOND}, directory) == [
        f"Kept your edited {NAME}; the new version is 01-a.new.ipynb"
    ]
    assert read_files(directory) == {NAME: edited_text, "01-a.new.ipynb": SECOND}
    (directory / "01-a.new.ipynb").unlink()
    assert update_workspace({NAME: SECOND}, directory) == []
    assert read_files(directory) == {NAME: edited_text}


@pytest.mark.parametrize(
    ("copy_text", "expected"),
    [
        (SECOND, {"01-a.new.ipynb": THIRD}),
        (EDITED, {"01-a.new.ipynb": EDITED, "01-a.new-2.ipynb": THIRD}),
    ],
)
def test_a_new_copy_is_replaced_only_if_unedited(directory, copy_text, expected):
    (directory / NAME).write_text(EDITED)
    update_workspace({NAME: SECOND}, directory)
    (directory / "01-a.new.ipynb").write_text(copy_text)
    update_workspace({NAME: THIRD}, directory)
    assert read_files(directory) == {NAME: EDITED, **expected}


def test_a_deleted_notebook_comes_back_and_other_files_stay(directory):
    (directory / NAME).rename(directory / "mine.ipynb")
    update_workspace({NAME: FIRST}, directory)
    assert read_files(directory) == {NAME: FIRST, "mine.ipynb": FIRST}


def test_a_damaged_manifest_loses_no_file(directory):
    (directory / MANIFEST_NAME).write_text("{")
    update_workspace({NAME: SECOND}, directory)
    assert read_files(directory) == {NAME: FIRST, "01-a.new.ipynb": SECOND}


def test_a_released_directory_without_a_manifest_is_renumbered(tmp_path, monkeypatch):
    names = ["01-a.ipynb", "08-b.ipynb", "09-c.ipynb"]
    released_path = tmp_path / ".released.json"
    released_path.write_text(
        json.dumps({key: [compute_fingerprint(FIRST.encode())] for key in names})
    )
    monkeypatch.setattr(workspace, "RELEASED_MANIFEST_PATH", released_path)
    for name, text in zip(names, [FIRST, FIRST, EDITED], strict=True):
        (tmp_path / name).write_text(text)
    files = dict.fromkeys(["01-a.ipynb", "11-b.ipynb", "13-c.ipynb"], SECOND)
    assert update_workspace(files, tmp_path) == [
        "Added 11-b.ipynb",
        "Added 13-c.ipynb",
        "Kept your edited 09-c.ipynb; it is now 13-c.ipynb",
        "Removed 08-b.ipynb, which you had not edited; it is now 11-b.ipynb",
        "Updated 01-a.ipynb",
    ]
    assert read_files(tmp_path) == files | {"09-c.ipynb": EDITED}
    assert update_workspace(files, tmp_path) == []
