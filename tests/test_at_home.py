"""csg in help, type checkers, notebooks and its own source folder."""

import inspect
import pydoc
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from mypy import api as mypy
from nbclient import NotebookClient

import csg
from csg.training.call import SETTINGS

PACKAGE = Path(csg.__file__).parent


def test_help_lists_every_option():
    for function in csg.train, csg.untrained:
        parameters, text = inspect.signature(function).parameters, pydoc.render_doc(function)
        assert list(parameters)[:2] == ["corpus", "init"]
        for field in SETTINGS:
            assert (parameters[field.name].default, field.metadata["help"] in text) == (field.default, True)


def test_a_type_checker_knows_the_options(tmp_path, monkeypatch):
    if PACKAGE.parent.name != "site-packages":
        monkeypatch.setenv("MYPYPATH", str(PACKAGE.parent))
    monkeypatch.chdir(tmp_path)
    calls = ["dim=3, window='all', lowercase=True, progress=False", "dim='3'", "windw=3", "lowercase=3"]
    program = "\n".join(["import csg", *(f"csg.train('a.txt', {call}).vectors" for call in calls)])
    report = mypy.run(["--follow-imports=silent", "-c", program])[0]
    assert [line.split(":")[1] for line in report.splitlines() if ": error:" in line] == ["3", "4", "5"], report


def test_a_notebook_shows_a_summary_and_plots_and_no_warning(tmp_path):
    cells = [
        "import csg; model = csg.train([['<b>one</b>', 'two', 'three']] * 50, epochs=2)",
        "model",
        "csg.plot.loss_curve(model.history)",
        "csg.plot.word_map(model.vectors, ['two'])",
        "import matplotlib.pyplot as plt; plt.close(plt.figure()); csg.plot.loss_curve(model.history)",
    ]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    training, (summary,), *plots = (cell.outputs for cell in NotebookClient(book).execute(cwd=PACKAGE.parent).cells)
    assert "Warning" not in str(training)
    assert list(summary.data) == ["text/plain"]
    assert all(part in summary.data["text/plain"] for part in ("3 words x 100", "2 epochs", "150 tokens", "<b>one</b>"))
    assert [["image/png" in output.data for output in outputs] for outputs in plots] == [[True]] * 3


def test_an_unbuilt_source_folder_says_what_to_do(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "csg", ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    result = subprocess.run([sys.executable, "-c", "import csg"], cwd=tmp_path, capture_output=True, text=True)
    assert "pip install -e ." in result.stderr.splitlines()[-1]
