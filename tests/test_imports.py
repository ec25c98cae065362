"""Checks the imports between files. import-linter checks only those between packages."""

import graphlib
from pathlib import Path

import grimp
import tomli


def test_no_files_import_each_other():
    settings = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    graph = grimp.build_graph(*settings["tool"]["importlinter"]["root_packages"], cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # A cycle raises here.
    assert order.index("offenselab_lite.store") < order.index("offenselab_lite")
