"""The HTML that the explorers share: the root element, the controls and the readouts."""

import json
from typing import Any


def render_radio_group(name: str, legend: str, labels: dict[str, str]) -> str:
    buttons = "".join(
        f'<label><input type="radio" name="explorer-{name}" value="{value}" autocomplete="off"'
        f"{' checked' if index == 0 else ''}> {label}</label>"
        for index, (value, label) in enumerate(labels.items())
    )
    return f'<fieldset name="{name}"><legend>{legend}</legend>{buttons}</fieldset>'


def render_slider(name: str, label: str, state_count: int, initial_index: int) -> str:
    """Render a slider whose value is an index into `state_count` precomputed states."""
    return (
        f'<label class="explorer-slider"><span>{label}: <b data-value="{name}"></b></span>'
        f'<input type="range" name="{name}" min="0" max="{state_count - 1}" '
        f'value="{initial_index}" aria-label="{label}" autocomplete="off"></label>'
    )


def render_presets(presets: dict[str, dict[str, int]]) -> str:
    """Render a button for each label in `presets`, which maps slider names to indices."""
    buttons = "".join(
        f"<button type=\"button\" data-preset='{json.dumps(indices)}'>{label}</button>"
        for label, indices in presets.items()
    )
    return f'<div class="explorer-presets">{buttons}</div>'


def render_value(key: str, label: str) -> str:
    return f'<span><b data-value="{key}"></b><small>{label}</small></span>'


def render_values(labels: dict[str, str]) -> str:
    values = "".join(render_value(key, label) for key, label in labels.items())
    return f'<div class="explorer-values">{values}</div>'


def render_table(headers: list[str]) -> str:
    cells = "".join(f'<th scope="col">{header}</th>' for header in headers)
    return f"<table><thead><tr>{cells}</tr></thead><tbody></tbody></table>"


def render_explorer(
    name: str,
    *,
    title: str,
    instructions: str,
    controls: str,
    plot_count: int,
    readout: str,
    data: dict[str, Any],
) -> str:
    data_json = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
    panels = '<div class="explorer-plot"><svg role="img"></svg></div>' * plot_count
    # No blank line: Markdown would end the block of HTML there.
    return f"""<div class="explorer" id="explorer-{name}" role="group"
aria-labelledby="explorer-{name}-title" hidden><div class="explorer-head">
<strong id="explorer-{name}-title">Try it: {title}</strong>
<button type="button" class="explorer-enlarge">Full screen</button></div>
<p>{instructions}</p>
<div class="explorer-controls">{controls}</div>
<div class="explorer-plots">{panels}</div>
<div class="explorer-readout">{readout}</div>
<script type="application/json">{data_json}</script></div>"""
