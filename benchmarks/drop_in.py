"""gensim's own tests, run against csg's layer from where gensim is installed.

This module is also the pytest plug-in that puts the layer's names in the place of gensim's.
"""

import importlib
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.harness import ROOT, Run

TEST_MODULES = ("test_word2vec", "test_keyedvectors", "test_fasttext", "test_phrases")
SWAPPED = ("models", *(f"models.{name}" for name in ("word2vec", "keyedvectors", "fasttext", "phrases", "callbacks")))
# Tests that call gensim's private functions or its compiled modules, or start its script, and so never reach the layer.
PRIVATE = re.compile(
    "TestPhraseAnalysis|LoadWord2VecFormatTest|FTHashFunctionsTest|NgramsTest|UnicodeVocabTest|TestFromfile|UnpackTest"
    "|TestWord2VecScripts|test_cython_line_sentence"
)
OPENED_A_PICKLE = re.compile("is a pickle|is not a csg \\w+ file")


def swap_in_the_layer() -> None:
    """Whatever is imported from gensim after this is the layer's, if the layer has it."""
    for name in (*SWAPPED, "utils"):
        ours, theirs = (importlib.import_module(f"{root}.{name}") for root in ("csg.compat.gensim", "gensim"))
        for key, value in vars(ours).items():
            if key in vars(theirs) and getattr(value, "__module__", "").startswith("csg.") and key != "SaveLoad":
                setattr(theirs, key, value)


def pytest_configure() -> None:
    swap_in_the_layer()


def _outcome(case: ElementTree.Element) -> str:
    problem = next((each for each in case if each.tag in ("failure", "error", "skipped")), None)
    if PRIVATE.search(f"{case.get('classname')}.{case.get('name')}"):
        return "private"
    if problem is None or problem.tag == "skipped":
        return "passed" if problem is None else "skipped"
    is_gensims = "test_data" in (message := problem.get("message", ""))
    return "pickles" if is_gensims and OPENED_A_PICKLE.search(message) else "failed"


def drop_in(run: Run) -> None:
    """gensim's own tests against the layer. Needs POT and testfixtures; the corpus is not used."""
    import gensim

    report, folder = run.scratch / "report.xml", Path(gensim.__file__).parent / "test"
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "-p", __name__, "-p", "no:cacheprovider"]
    command += [f"--junitxml={report}", "-c", ROOT / "pyproject.toml", *(folder / f"{m}.py" for m in TEST_MODULES)]
    command += [f"--rootdir={folder}"]  # or the report names no module where gensim is outside the checkout
    # test_fasttext imports test_word2vec's class, which would run twice.
    command += ["-k", "not (test_fasttext.py and TestWord2VecModel)"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run(command, cwd=run.scratch, env=environment, check=False)  # the tests leave files behind
    cases = list(ElementTree.parse(report).iter("testcase"))
    for module in (*TEST_MODULES, "all"):
        own = [case for case in cases if module == "all" or module in case.get("classname", "")]
        tally = Counter(map(_outcome, own))
        failed = ", ".join(case.get("name", "") for case in own if _outcome(case) == "failed" and module != "all")
        share = 100 * tally["passed"] / max(1, tally["passed"] + tally["failed"])
        run.rows.append(
            {"case": module, **{key: str(n) for key, n in tally.items()}, "% passed": share, "which": failed}
        )
