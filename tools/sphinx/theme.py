"""Sphinx extension: leave out the scripts of Jupyter Book's features that the book does not use."""

from typing import Any

from sphinx.application import Sphinx

# Thebe's inline script is added twice, which is an error in the browser.
UNUSED_FEATURES = ("thebe", "togglebutton", "toggleHint", "toggleOpen", "design-tabs")


def remove_unused_scripts(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], _doctree: object
) -> None:
    def is_used(script: Any) -> bool:
        text = f"{script.filename} {script.attributes.get('body', '')}"
        return not any(feature in text for feature in UNUSED_FEATURES)

    context["script_files"][:] = filter(is_used, context["script_files"])


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("html-page-context", remove_unused_scripts, priority=900)
    return {"parallel_read_safe": True}
