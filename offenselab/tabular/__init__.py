"""Reads and writes users' own tables, in every format. Importing it loads no heavy library."""

from offenselab.tabular.cells import Row, cell_text
from offenselab.tabular.posts import Posts, open_posts

__all__ = ["Posts", "Row", "cell_text", "open_posts"]
