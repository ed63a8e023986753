import subprocess
import sys
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parent.parent / "examples"


def printed(script, lines, path, word):
    path.write_text("\n".join(lines), "utf-8")
    output = subprocess.check_output([sys.executable, "-X", "utf8", EXAMPLES / script, path, word], encoding="utf-8")
    return {name: float(value) for name, value in (line.split("\t") for line in output.splitlines())}


def mixtures(groups, divider):
    generator = np.random.default_rng(0)
    return [divider.join(generator.choice(groups[i % len(groups)], 6)) for i in range(8000)]


def test_chinese(tmp_path):
    groups = [text.split() for text in ("北京 上海 天津 重庆 广州 深圳", "苹果 香蕉 葡萄 西瓜 草莓 菠萝")]
    assert printed("chinese.py", mixtures(groups, ""), tmp_path / "zh.txt", "北京").keys() == set(groups[0][1:])


def test_item2vec(tmp_path):
    groups = [[f"{kind} {i}" for i in range(30)] for kind in ("whole milk", "dog food", "red wine")]
    found = printed("item2vec.py", mixtures(groups, ","), tmp_path / "a.csv", "dog food 0")
    assert len(found.keys() & set(groups[1][1:])) == 5
    assert found["recall@10, recommend"] > 2 * found["recall@10, most popular"]


def test_documents(tmp_path):
    groups = [[f"{kind}{i}" for i in range(30)] for kind in ("Milk", "Wine")]
    rows = ["text,label", *(f"{text},{text[:4]}" for text in mixtures(groups, " "))]
    found = printed("documents.py", rows, tmp_path / "a.csv", "wine3 WINE4")
    assert found.pop("held-out accuracy") == 1
    assert {text[:4] for text in found} == {"Wine"}


def test_deepwalk(tmp_path):
    cliques = [f"{base + i} {base + j}" for base in (0, 10**12) for i in range(6) for j in range(i)]
    assert printed("deepwalk.py", [*cliques, f"5 {10**12}"], tmp_path / "edges", "0").keys() == set("12345")
