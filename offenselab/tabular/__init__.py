"""Reads and writes users' own tables, in every format. Importing it loads no heavy library."""
