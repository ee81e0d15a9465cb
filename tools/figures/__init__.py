"""Redraw the notebooks' figures as SVG, for the site and the slides. The notebooks store PNG."""
