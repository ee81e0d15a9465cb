"""Convert HTML and inline TeX to the plain text of a search record."""

import re
import unicodedata

from bs4 import NavigableString, Tag

BLOCK_TAGS = {"p", "li", "dt", "dd", "div", "td", "th", "figcaption", "caption", "br"}
TEX_SYMBOLS = {
    **{"times": "×", "cdot": "·", "pm": "±", "approx": "≈", "infty": "∞", "mid": "|"},
    **{"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "ell": "ℓ"},
    **{"dots": "…", "ldots": "…", "cdots": "…", "lambda": "λ", "varepsilon": "ε"},
    **{"log": "log", "exp": "exp", "ln": "ln"},
    **dict.fromkeys(["text", "mathrm", "operatorname", "mathbf", "left", "right"], ""),
}
TEX_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
SUBSCRIPTS = str.maketrans("0123456789ijk", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖ")


def convert_tex_command(match: re.Match[str]) -> str:
    name = match[1]
    if name in TEX_SYMBOLS:
        return TEX_SYMBOLS[name]
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name}")
    except KeyError:
        return match[0]


def convert_tex(source: str) -> str:
    """Return a simple formula in Unicode, such as R² or β₁, and an ellipsis for any other."""
    text = source.strip().removeprefix(r"\(").removesuffix(r"\)")
    text = re.sub(r"\\([a-zA-Z]+)", convert_tex_command, text)
    text = re.sub(r"\\(hat|bar|tilde)[ {]*(\w)", lambda m: m[2] + TEX_ACCENTS[m[1]], text)
    text = re.sub(r"\^(2(?!\d)|\{2\})", "²", text)
    text = re.sub(r"_([\dijk]|\{[\dijk]+\})", lambda m: m[1].translate(SUBSCRIPTS), text)
    text = re.sub(r"\\[,; ]", " ", text).replace(r"\%", "%")
    return "…" if re.search(r"[\\^_]", text) else re.sub(r"[{}]", "", text)


def extract_text(element: Tag, *, skipped_tags: tuple[str, ...] = ()) -> str:
    """Return the text of `element`, without its descendants named in `skipped_tags`."""

    def convert_node(node: object) -> str:
        if not isinstance(node, Tag):
            return str(node) if type(node) is NavigableString else ""  # excludes comments
        if node.name in skipped_tags:
            return " "
        classes = node.get_attribute_list("class")
        if "math" in classes:
            return convert_tex(node.get_text()) if node.name == "span" else " … "
        text = "".join(map(convert_node, node.children))
        return f" {text} " if node.name in BLOCK_TAGS or "classifier" in classes else text

    return " ".join("".join(map(convert_node, element.children)).split())
