"""Split a page into search records: one for each section, glossary entry and API entry."""

import re
from pathlib import PurePosixPath
from typing import NotRequired, TypedDict
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag

from tools.sphinx.search.anchors import DETAILS_PREFIX, TERM_PREFIX
from tools.sphinx.search.text import extract_text

NON_PROSE_SELECTOR = (
    "script, style, template, svg, form, nav, button, summary, [hidden], .headerlink, .downloads,"
    " .decks, .toctree-wrapper, .explorer, .autosummary, .seealso, .rubric, .visually-hidden,"
    " .field-list > dt, .programs thead"
)
HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# ranking.js has a weight for each kind.
PAGE_KINDS = {
    "api": "api",
    "bibliography": "citation",
    "datasets": "dataset",
    "lectures": "supplement",
    "software": "software",
    "speed": "supplement",
    "troubleshooting": "troubleshooting",
}
SECTION_KINDS = {
    "exercises": "exercise",
    "further-reading": "citation",
    "sources": "citation",
    "summary": "summary",
}


class Record(TypedDict):
    url: str
    kind: str
    page: str
    heading: str
    text: str
    code: NotRequired[str]  # identifiers, which are searched but not shown
    details: NotRequired[dict[str, str]]  # the text of each <details>, by anchor
    target: NotRequired[str]  # the URL of the section that teaches a glossary term
    terms: NotRequired[list[str]]  # the glossary terms that a section teaches
    definitions: NotRequired[str]  # their definitions


def classify_section(section: Tag, page_name: str) -> str:
    if page_name.startswith("sample-exam"):
        return "exercise"
    for element in [section, *section.find_parents("section")]:
        if kind := SECTION_KINDS.get(element.get("id")):
            return kind
    return PAGE_KINDS.get(page_name, "section")


def extract_identifiers(element: Tag, kind: str) -> str:
    """Remove the code blocks. Return every name in a software task, and elsewhere the calls."""
    pattern = r"[A-Za-z][\w.]*" if kind == "software" else r"[A-Za-z]\w+(?=\()"
    blocks = element.select("pre, .programs th")  # the latter names the program
    source = "\n".join(block.extract().get_text() for block in blocks)
    return " ".join(dict.fromkeys(re.findall(pattern, source)))


def build_record(element: Tag, *, url: str, kind: str, page: str, heading: str) -> Record:
    code = extract_identifiers(element, kind)
    details = {}
    for disclosure in element.find_all("details"):
        content = disclosure.select_one(f"[id^='{DETAILS_PREFIX}']")
        if content and (text := extract_text(disclosure.extract())):
            details[content["id"]] = text
    text = extract_text(element, skipped_tags=HEADING_TAGS)
    record = Record(url=url, kind=kind, page=page, heading=heading, text=text)
    if code:
        record["code"] = code
    if details:
        record["details"] = details
    return record


def build_glossary_record(paragraph: Tag, page_url: str, page: str) -> Record:
    heading = extract_text(paragraph.strong.extract()).removesuffix(".")
    links = paragraph.select("a[href*='.html#']")
    url = f"{page_url}#{paragraph['id']}"
    record = build_record(paragraph, url=url, kind="glossary", page=page, heading=heading)
    record["text"] = re.sub(r"\s*See chapter \d+\.$", "", record["text"])
    if links:
        record["target"] = urljoin(page_url, links[-1]["href"])
    return record


def extract_records(body: str, page_url: str) -> list[Record]:
    """Return the records of the HTML `body`. `page_url` is relative to the site's root."""
    soup = BeautifulSoup(body, "html.parser")
    for output in soup.select(".cell_output"):
        output.replace_with(*output.find_all("figcaption"), " ")
    for element in soup.select(NON_PROSE_SELECTOR):
        element.extract()
    if soup.h1 is None:
        return []
    page, page_name = extract_text(soup.h1), PurePosixPath(page_url).stem
    records = []
    # Each element is detached after its descendants, so no text belongs to two records.
    for element in reversed(soup.select(f"section[id], dl.py, p[id^='{TERM_PREFIX}']")):
        if element.name == "p":
            records.append(build_glossary_record(element, page_url, page))
        elif element.name == "dl":
            if signature := element.select_one(":scope > dt[id]"):
                anchor = signature.extract()["id"]
                url, heading = f"{page_url}#{anchor}", anchor.partition(".")[2]
                records.append(
                    build_record(element, url=url, kind="api", page=page, heading=heading)
                )
        elif title := element.find(HEADING_TAGS):
            url, kind = f"{page_url}#{element['id']}", classify_section(element, page_name)
            records.append(
                build_record(element, url=url, kind=kind, page=page, heading=extract_text(title))
            )
        element.extract()
    return [record for record in reversed(records) if record["text"] or "code" in record]


def attach_glossary_entries(records: list[Record]) -> None:
    """Add each glossary term and its definition to the section that the entry links to."""
    records_by_url = {record["url"]: record for record in records}
    for entry in records:
        if section := records_by_url.get(entry.pop("target", "")):
            section.setdefault("terms", []).append(entry["heading"])
            section["definitions"] = f"{section.get('definitions', '')} {entry['text']}".strip()
