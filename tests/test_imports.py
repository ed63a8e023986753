"""The package's layers, as docs/development.md lists them."""

import ast
import graphlib
from pathlib import Path

import csg

ROOT = Path(csg.__file__).parent


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


def test_no_module_or_folder_is_in_an_import_cycle():
    paths = {name_of(path): path for path in ROOT.rglob("*.py")}
    modules, folders = {name: set() for name in paths}, {}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            for alias in node.names if isinstance(node, ast.ImportFrom) and node.module.startswith("csg") else ():
                inner = f"{node.module}.{alias.name}"
                target = inner if inner in paths or node.module == name else node.module
                modules[name].add(target)
                if len(pair := [*name.split(".")[1:2], *target.split(".")[1:2]]) == 2 and pair[0] != pair[1]:
                    folders.setdefault(pair[0], set()).add(pair[1])
    assert set(graphlib.TopologicalSorter(modules).static_order()) >= paths.keys()
    order = list(graphlib.TopologicalSorter(folders).static_order())
    assert order.index("corpus") < order.index("engine") < order.index("model") < order.index("training")
