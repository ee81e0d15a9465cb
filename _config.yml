title: Categorical Regression
author: The Categorical Regression authors
copyright: "2027"

only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, build, node_modules] # otherwise .venv is published

execute:
  execute_notebooks: "off" # nbval vouches for the stored outputs

parse:
  # Only what JupyterLab renders too.
  myst_enable_extensions: [dollarmath, linkify]

html:
  favicon: _static/favicon.svg
  home_page_in_navbar: false
  extra_footer: Text under CC BY 4.0, code under the MIT licence. Each data set keeps its own licence.

latex:
  use_jupyterbook_latex: false # it forces numfig on, even for HTML

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline # math with no CDN
    - sphinx.ext.autodoc
    - sphinx.ext.autosummary
    - numpydoc
  local_extensions:
    tools.sphinx.answers: .
    tools.sphinx.cells: .
    tools.sphinx.data_files: .
    tools.sphinx.downloads: .
    tools.sphinx.explorers: .
    tools.sphinx.figures: .
    tools.sphinx.reference.extension: .
    tools.sphinx.search.extension: .
    tools.sphinx.theme: .
  recursive_update: true
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none # annotations name internal types; the docstrings give the public ones
    autosummary_generate: false # the entries are on the API page, not on a page each
    numpydoc_show_class_members: false # otherwise a Table lists every member of DataFrame
    toc_object_entries_show_parents: hide
    default_role: literal # `name` in a docstring is code
    myst_heading_anchors: 3 # for links such as 02-dummy-variables.ipynb#exercises
    myst_linkify_fuzzy_links: false # otherwise a name such as model.fit becomes a link
    numfig: false # tools.sphinx.cells numbers the figures by chapter
    html_copy_source: false # tools.sphinx.downloads publishes the notebooks
    html_theme_options:
      use_download_button: false
      use_fullscreen_button: false
      navbar_persistent: [] # otherwise the phone menu is dead and search shows twice
