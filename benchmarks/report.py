"""Tables and charts from the JSON in benchmarks/results.

A docs page asks for a table with `<!-- table SUITE: column, column -->` and `<!-- end -->`.
"""

import json
import re
from typing import Any

from benchmarks.harness import ROOT, Figures

_MARKED = re.compile(r"(<!-- table (\w+): (.*?) -->\n).*?(<!-- end -->)", re.S)


def _load(suite: str) -> Figures:
    return json.loads((ROOT / "benchmarks" / "results" / f"{suite}.json").read_text())


def _cell(row: Figures, column: str) -> str:
    if (value := row.get(column)) is None or value != value:
        return ""
    if isinstance(value, str):
        return re.sub(r"([\\|<>*_`\[\]])", r"\\\1", value)
    text = f"{value:,.0f}" if value >= 100 else f"{value:.4f}" if "loss" in column else f"{value:.3g}"
    if column == "seconds" and row["runs"] > 1:
        return f"{text} ({row['fastest']:.3g}–{row['slowest']:.3g})"
    return f"{text}×" if column == "speed-up" else text


def _by_case(rows: list[Figures]) -> list[Figures]:
    """A row for each case and a column for each contender: its speed-up, the base's seconds, or a share of the peak."""
    cases: dict[str, Figures] = {}
    for row in rows:
        shown = f"{_cell(row, 'seconds')} s" if row.get("speed-up") == 1 else _cell(row, "speed-up")
        shown = f"{row['% of peak']:.0f}%" if "% of peak" in row else shown
        cases.setdefault(row["case"], {"case": row["case"]})[row["contender"]] = shown
    return list(cases.values())


def table(result: Figures, columns: list[str] | None = None) -> str:
    rows = _by_case(result["rows"]) if columns == ["by case"] else result["rows"]
    if columns in (None, ["by case"]):
        hidden = ("fastest", "slowest")
        columns = list(dict.fromkeys(key for row in rows for key, value in row.items() if value and key not in hidden))
    lines = [columns, ["---"] * len(columns), *([_cell(row, column) for column in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _chart(name: str, series: dict[str, list[Figures]], measures: dict[str, str]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((max(9, 3 * len(measures)), 4), dpi=110, layout="constrained")
    for axes, (measure, title) in zip(
        figure.subplots(1, len(measures), squeeze=False)[0], measures.items(), strict=True
    ):
        for label, rows in series.items():
            points = sorted((row["seconds"], row[measure]) for row in rows)
            axes.plot(*zip(*points, strict=True), marker="s" if "subwords" in label else "o", label=label)
        axes.set(xscale="log", xlabel="seconds, file to vectors", ylabel=title)
        axes.set_xticks(ticks := [t for t in (1, 2, 5, 10, 20, 50, 100, 200, 500) if _within(t, axes)], map(str, ticks))
        axes.minorticks_off()
        axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
        axes.spines[["top", "right"]].set_visible(False)
    for text in figure.legend(
        *axes.get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=4
    ).get_texts():
        text.set_parse_math(False)
    figure.savefig(ROOT / "docs" / f"{name}.png")


def _within(value: float, axes: Any) -> bool:
    return axes.get_xlim()[0] <= value <= axes.get_xlim()[1]


def _filled(marked: re.Match[str]) -> str:
    opening, suite, columns, closing = marked.groups()
    result = _load(suite)
    machine = f"Machine: {result['cpu']}, with `{result['instruction_set']}`."
    return f"{opening}{table(result, columns.split(', '))}\n{machine}\n{closing}"


def update_docs() -> None:
    for page in (ROOT / "docs").glob("*.md"):
        page.write_text(_MARKED.sub(_filled, page.read_text("utf-8")), "utf-8")
    curves: dict[str, list[Figures]] = {}
    for row in _load("frontier")["rows"]:
        curves.setdefault(row["contender"], []).append(row)
    _chart("peers", curves, {"analogies": "analogies right, %", "wordsim353": "WordSim-353"})
    rows = _load("counts")["rows"]
    names = {"exact softmax, from counts": "csg, counts", "negative sampling": "csg, negative"}
    names["negative sampling, blended"] = "csg, negative, blended"
    _chart(
        "objectives",
        {label: [row for row in rows if row["contender"] == name] for label, name in names.items()},
        {
            "semantic": "semantic analogies, %",
            "syntactic": "syntactic analogies, %",
            "wordsim353": "WordSim-353",
            "simlex999": "SimLex-999",
        },
    )
