"""Every Python and `csg` example in the README and the docs runs."""

import importlib.util
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import gensim
import pytest

import csg
from csg._validation import setting_names

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NAMES = {"a0": "king", "a1": "queen", "b0": "man", "b1": "woman", "c0": "water", "d0": "music"}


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
    gensim.models.Word2Vec(rows, epochs=1).save("old.model")


@pytest.mark.usefixtures("_example_files")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page):
    text, names, missing = page.read_text("utf-8"), {}, []
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.S):
        if language == "sh":
            for line in re.findall(r"^(?:csg|mpiexec) .*", code, re.M):
                program, *arguments = shlex.split(line, comments=True)
                if program == "csg":
                    subprocess.run([sys.executable, "-m", "csg", *arguments], check=True)
                elif shutil.which(program):
                    subprocess.run([program, *arguments], check=True)
                else:
                    missing.append(program)
        elif absent := [
            name for name in ("torch", "spacy") if f"import {name}" in code and not importlib.util.find_spec(name)
        ]:
            missing += absent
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
