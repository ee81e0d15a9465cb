"""Read a question as a student does, for the independent keys in `keys/`."""

import re

import pandas as pd

NUMBER_PATTERN = re.compile(r"(?<![\w.])[−-]?\d+(?:\.\d+)?")


def read_numbers(text):
    return [float(number.replace("−", "-")) for number in NUMBER_PATTERN.findall(text)]


def read_table(question, index=0):
    """Parse a table of the scenario, at its printed precision, indexed by its first column."""
    block = re.findall(r"(?m)(?:^\|.*\n?)+", question.scenario)[index]
    header, _, *rows = (
        [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in block.splitlines()
    )
    table = pd.DataFrame(rows, columns=header).set_index(header[0])
    for name, cells in table.items():
        if all(NUMBER_PATTERN.fullmatch(cell) for cell in cells if cell):
            table[name] = pd.to_numeric(cells.str.replace("−", "-"))
    return table


def run_code(text):
    """Execute the Python blocks of `text`, and return their variables."""
    namespace = {}
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)), namespace)
    return namespace


def read_data(question):
    """Return `data` as the scenario's code defines it."""
    return run_code(question.scenario)["data"]
