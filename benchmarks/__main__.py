"""Time csg beside its peers on any corpus, and write the figures as JSON."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    applications,
    corpora,
    defaults,
    dependants,
    drop_in,
    frontier,
    release,
    report,
    softmax,
    subwords,
    training,
    uses,
    vectors,
)
from benchmarks.harness import ROOT, Run


def kernels(run: Run) -> None:
    """Each kernel's share of the multiply-add peak, from pytest-benchmark."""
    found = run.scratch / "kernels.json"
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "benchmarks", f"--benchmark-json={found}"], cwd=ROOT, check=True
    )
    for test in json.loads(found.read_text())["benchmarks"]:
        variant = dict(test["params"])
        row = {"contender": variant.pop("measure"), "% of peak": 100 * test["extra_info"]["share_of_peak"]}
        run.rows.append(
            {"case": " ".join([test["name"].split("[")[0].removeprefix("test_"), *variant.values()]), **row}
        )


SUITES = {
    suite.__name__: suite
    for suite in (
        *(
            frontier.frontier,
            training.peers,
            training.architectures,
            training.threads,
            training.replicas,
            training.wide,
        ),
        *(softmax.sgd, softmax.counts, softmax.catch_up, softmax.elsewhere),
        *(subwords.subwords, subwords.subwords_text, subwords.subwords_chinese),
        *(defaults.defaults, defaults.prose, defaults.phrases, defaults.softmax_sizes),
        kernels,
        *(release.released, release.released_wide, release.busy, release.stable_abi, training.second_text),
        *(corpora.reading, corpora.large, applications.chinese, applications.graph, vectors.vectors),
        *(uses.documents, uses.baskets, uses.serving, drop_in.drop_in, dependants.dependants, training.layer),
    )
}


def main() -> None:
    listing = "\n".join(f"  {name:16} {suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"suites:\n{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("corpus", nargs="?", type=Path, help="a UTF-8 text file; without one, only rebuilds the docs")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=["peers"], metavar="SUITE")
    parser.add_argument("--threads", type=int, help="by default, every core")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each contender, each with its own seed")
    parser.add_argument("--peer-repeats", type=int, help="fewer runs for the contenders that are not csg")
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="TEXT", help="run only contenders whose names hold this"
    )
    parser.add_argument("--analogies", type=Path, help="a file such as questions-words.txt")
    parser.add_argument("--pairs", nargs="+", type=Path, default=[], help="files of rated word pairs")
    parser.add_argument("--labels", type=Path, help="for the graph suite, whose corpus is an edge list: nodes' classes")
    parser.add_argument(
        "--tool", action="append", default=[], metavar="NAME=COMMAND", help="an executable with the C tool's flags"
    )
    parser.add_argument("--spectra", type=Path, help="for the dependants suite: an MGF file of mass spectra")
    parser.add_argument("--fasttext", type=Path, help="for frontier and the subwords suites: the fasttext program")
    parser.add_argument("--released", type=Path, help="for the released suite: a folder that holds that build of csg")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "results", help="the folder for the JSON")
    arguments = parser.parse_args()
    if arguments.corpus is None:
        report.update_docs()
        return
    if not arguments.corpus.is_file():
        parser.error(f"there is no file {arguments.corpus}")
    verify = [sys.executable, "-m", "pytest", "-q", "-k", "worked_example or ten_thousand or several_chunks"]
    if subprocess.run([*verify, "tests/kernels", "tests/training"], cwd=ROOT).returncode:
        raise SystemExit("the kernels do not match the reference, so nothing was timed")
    for name in arguments.suites:
        with tempfile.TemporaryDirectory() as scratch:
            run = Run(arguments, Path(scratch))
            SUITES[name](run)
            print(report.table(run.write(name)))


if __name__ == "__main__":
    main()
