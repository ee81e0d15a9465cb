"""Restyle the HTML of a pandas table as catlib displays its own."""

import re

from bs4 import BeautifulSoup, Tag


def merge_index_name_row(table: Tag) -> None:
    """pandas gives the index names a header row of their own, empty above every value."""
    rows = table.select("thead tr")
    if len(rows) < 2:
        return
    labels, names = rows[-2]("th"), rows[-1]("th")
    index_count = len(table.select_one("tbody tr")("th"))
    if len(labels) != len(names) or any(cell.text for cell in names[index_count:]):
        return
    for label, name in zip(labels[:index_count], names, strict=False):
        # A crosstab names its columns here too.
        label.string = " \\ ".join(filter(None, [name.text, label.text]))
    rows[-1].decompose()


def format_numbers(table: Tag) -> None:
    for column in zip(*(row("td") for row in table.select("tbody tr")), strict=False):
        is_integral = all(re.fullmatch(r"-?\d+\.0|NaN|\.\.\.", cell.text) for cell in column)
        is_integral &= any(cell.text != "0.0" for cell in column)  # such as rounded p-values
        for cell in column:
            text = cell.text.removesuffix(".0") if is_integral else cell.text
            cell.string = re.sub(r"^-(?=0[0.]*$)", "", text)


def restyle_tables(html: str) -> str:
    soup = BeautifulSoup(html, "html.parser")
    for style in soup("style"):
        style.decompose()
    for table in soup.select("table.dataframe:has(tbody tr):not(.catlib *)"):
        merge_index_name_row(table)
        format_numbers(table)
    for cell in soup("td"):
        if re.fullmatch(r"[-+\d.,e()\[\] *†]*\d[-+\d.,e()\[\] *†]*", cell.text):
            cell.string = re.sub(r"(?<!\d)-", "−", cell.text)
    for caption in soup("caption"):  # a span can stay in view while its table scrolls
        caption.wrap(soup.new_tag("caption"))
        caption.name = "span"
    return str(soup)
