"""The board as HTML: templates, styles and SVG charts, shared by the dashboard and the report."""
