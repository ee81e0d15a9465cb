"""tools/notebooks/tables.py."""

import pandas as pd
from bs4 import BeautifulSoup

from tools.notebooks.tables import restyle_tables


def read_cells(frame):
    soup = BeautifulSoup(restyle_tables(frame._repr_html_()), "html.parser")
    return [[cell.text for cell in row(["th", "td"])] for row in soup("tr")]


def test_index_names_join_the_header_and_whole_columns_lose_their_decimal():
    frame = pd.DataFrame({"g": ["a-1", "1.0"], "code": [1.0, -1.0], "mean": [2.0, -0.5]})
    assert read_cells(frame.set_index("g")) == [
        ["g", "code", "mean"],
        ["a-1", "1", "2.0"],
        ["1.0", "−1", "−0.5"],
    ]


def test_a_crosstab_keeps_both_names_and_its_labels_stay_text():
    table = pd.crosstab(pd.Series(["<b>"], name="row"), pd.Series(["x"], name="column"))
    assert read_cells(table) == [["row \\ column", "x"], ["<b>", "1"]]


def test_two_levels_of_columns_keep_their_rows():
    frame = pd.DataFrame({"g": ["a"], "y": [0.5]}).groupby("g").agg(["min", "max"])
    assert read_cells(frame) == [["", "y"], ["g", "min", "max"], ["a", "0.5", "0.5"]]
