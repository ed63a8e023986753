"""Every example in the README and the docs runs."""

import importlib.metadata
import importlib.util
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import csg
from csg._validation import setting_names

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NAMES = {"a0": "king", "a1": "queen", "b0": "man", "b1": "woman", "c0": "water", "d0": "music"}


def absent(*packages):
    return [name for name in packages if not importlib.util.find_spec(name)]


@pytest.fixture
def _example_files(sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    rows = [[NAMES.get(word, word) for word in row] for row in sentences[:1500]]
    for i, name in enumerate(["corpus.txt", "more.txt", "held_out.txt"]):
        Path(name).write_text("\n".join(map(" ".join, rows[i::3])))
    Path("questions-words.txt").write_text(": family\nman king woman queen\n")
    Path("wordsim353.tsv").write_text("king\tqueen\t9\nking\twater\t1\n")
    csg.train("corpus.txt").save("model.safetensors")
    if not absent("gensim"):
        importlib.import_module("gensim").models.Word2Vec(rows, epochs=1).save("old.model")


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run_command(program, *arguments):
    """Returns the programs that are missing. `make` and `pip` would build csg again, which `make installs` tests."""
    if program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
    elif program == "pip":
        extras = importlib.metadata.metadata("csg").get_all("Provides-Extra")
        assert set(re.findall(r"\w+", arguments[-1].removeprefix("."))) <= set(extras)
    elif program == "csg":
        subprocess.run([sys.executable, "-m", "csg", *arguments], check=True)
    elif program == "python":
        if absent("gensim"):
            return ["gensim"]
        run_benchmarks(arguments)
    elif shutil.which(program):
        subprocess.run([program, *arguments], check=True)
    else:
        return [program]
    return []


def run_benchmarks(arguments):
    """In a folder that has nothing else of the checkout, so that the csg under test is the one that is timed."""
    for name in ("benchmarks", "tests"):
        shutil.copytree(ROOT / name, name)
    shutil.copy(ROOT / "pyproject.toml", ".")
    subprocess.run([sys.executable, *arguments, "--repeats=1", "--only", "dim 100"], check=True)
    rows = {row["contender"]: row for row in json.loads(Path("build/results/peers.json").read_text())["rows"]}
    assert rows["gensim"]["speed-up"] == 1
    assert rows["csg"]["wordsim353 coverage"] == rows["csg, command"]["wordsim353 coverage"] == 100


@pytest.mark.usefixtures("_example_files")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page):
    text, names, missing = page.read_text("utf-8"), {}, []
    for link, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        assert (target := page.parent / (link or page.name)).exists(), link
        assert not heading or heading in anchors_of(target), f"{link}#{heading}"
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.S):
        if language == "sh":
            for line in code.splitlines():
                missing += run_command(*shlex.split(line, comments=True))
        elif needed := absent(*re.findall(r"(?m)^import (gensim|spacy|torch)\b", code)):
            missing += needed
        else:
            exec(code, names)
    if missing:
        pytest.skip(f"the other examples ran, but not those that need {' and '.join(missing)}")


def test_every_option_is_documented():
    table = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "training.md").read_text("utf-8"), re.M)
    assert table[: len(setting_names(csg.Options))] == setting_names(csg.Options)


def test_the_reference_page_is_up_to_date_and_whole():
    generator = runpy.run_path(str(ROOT / "docs" / "reference.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "run: python docs/reference.py"
    assert set(csg.__all__) <= generator["PUBLIC"].keys()
