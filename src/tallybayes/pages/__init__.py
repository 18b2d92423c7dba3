"""Self-contained HTML pages, and the styles and script that they share."""

from tallybayes.pages.assemble import assemble_page, read_asset

__all__ = ["assemble_page", "read_asset"]
