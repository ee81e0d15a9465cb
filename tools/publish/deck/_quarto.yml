# The Quarto project in which tools/publish/slides.py renders the decks.
project:
  output-dir: _decks
  lib-dir: libs # one copy of reveal.js for all the decks
  resources: [mathjax.js, layout.js, figure-font.ttf]

lang: en-GB
filters: [portable.lua]

format:
  revealjs:
    theme: [default, theme.scss]
    width: 1280
    height: 720
    margin: 0.06
    slide-number: c/t
    auto-stretch: false
    code-line-numbers: false
    code-copy: false
    highlight-style: a11y
    html-table-processing: none
    html-math-method: plain # the others load from the network; see portable.lua
    include-after-body:
      text: |
        <style>@font-face { font-family: "DejaVu Sans"; src: url("figure-font.ttf"); }</style>
        <script src="layout.js"></script>
        <script src="mathjax.js"></script>
