"""Pictures, with the extra csg[plot]. Each function returns a Matplotlib figure, and saves it if given a path."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from csg._types import Array, PathLike, Word
from csg._validation import checked
from csg.files.saving import replacing
from csg.vectors.cosines import unit
from csg.vectors.vectors import Vectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Annotation

MAX_LABELS = 500
MAX_LABEL_LENGTH = 40


def word_map(vectors: Vectors, words: Iterable[Word], topn: int = 8, path: PathLike | None = None) -> "Figure":
    """Some words and the `topn` neighbours of each, on their first two principal components."""
    asked = [words] if isinstance(words, str) else words
    chosen = list(dict.fromkeys(vectors.words[vectors.row_of(word)] if word in vectors else word for word in asked))
    if not 0 < len(chosen) * (topn + 1) <= MAX_LABELS:
        raise ValueError(f"a map holds 1 to {MAX_LABELS} labels, not {len(chosen)} words with {topn} neighbours each")
    group_of = {word: group for group, word in enumerate(chosen)}
    for group, ranking in enumerate(vectors.neighbors(chosen, topn)):
        for word, _ in ranking:
            group_of.setdefault(word, group)
    points = _principal_plane(unit(vectors[list(group_of)]))
    texts = [_label(word) for word in group_of]
    side = max(7, 0.09 * (len(texts) * (4 + max(map(len, texts)))) ** 0.5 * 2.4)
    figure, axes = _canvas(side * 1.25, side)
    axes.set_position((0.01, 0.01, 0.98, 0.98))
    axes.set_axis_off()
    axes.margins(0.12)
    colours = [f"C{group}" for group in group_of.values()]
    axes.scatter(points[:, 0], points[:, 1], c=colours, s=[45] * len(chosen) + [14] * (len(texts) - len(chosen)))
    fonts = _fonts_for("".join(texts))
    labels = [
        axes.annotate(
            text, tuple(point), (0, 0), textcoords="offset points", ha="center", va="center", color=colour,
            size=12 if i < len(chosen) else 9, family=fonts, parse_math=False, usetex=False,
        )
        for i, (text, point, colour) in enumerate(zip(texts, points, colours, strict=True))
    ]  # fmt: skip
    _place_apart(figure, axes, labels, points)
    return _finish(figure, path)


def loss_curve(history: Sequence[Any], path: PathLike | None = None) -> "Figure":
    """The loss in each epoch of `model.history`."""
    if not history:
        raise ValueError("this model has no finished epochs, so no loss curve")
    figure, axes = _canvas(6.4, 4)
    axes.plot([record.epoch for record in history], [record.loss for record in history], marker="o", markersize=4)
    axes.set(xlabel="epoch", ylabel="mean loss per pair")
    axes.locator_params("x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.tight_layout()
    return _finish(figure, path)


def _canvas(width: float, height: float) -> tuple["Figure", "Axes"]:
    try:
        from csg.vectors.figure import Picture
    except ImportError as error:
        raise ImportError("pictures need Matplotlib: install csg with its [plot] extra") from error
    figure = Picture(width, height)
    return figure, figure.add_subplot()


def _finish(figure: "Figure", path: PathLike | None) -> "Figure":
    if path is not None:
        with replacing(path) as scratch:
            kind = checked(
                "the picture's suffix", scratch.suffix[1:].lower(), str, choices=("png", "svg", "pdf", "jpg")
            )
            figure.savefig(scratch, format=kind, bbox_inches="tight")
    return figure


def _principal_plane(vectors: Array) -> Array:
    left, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    plane = (left * lengths)[:, :2]
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))


def _label(word: Word) -> str:
    text = str(word) if str(word).isprintable() else repr(word)[1:-1]
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"


def _fonts_for(text: str) -> list[str]:
    """Installed font families that between them have every character."""
    from matplotlib import font_manager

    missing, families = {ord(character) for character in text}, ["DejaVu Sans"]
    missing -= font_manager.get_font(font_manager.findfont(families[0])).get_charmap().keys()
    # Matplotlib's own list of fonts is cached, and lacks any installed since.
    for path in (
        sorted(font_manager.findSystemFonts(), key=lambda p: ("Sans" not in p, "Regular" not in p, p))
        if missing
        else ()
    ):
        try:
            font = font_manager.get_font(path)
        except (OSError, RuntimeError):
            continue
        if font.scalable and (found := missing & font.get_charmap().keys()):
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            if not (missing := missing - found):
                break
    if missing:
        raise ValueError(
            f"no installed font has {''.join(map(chr, sorted(missing)[:5]))!r}; install one that does, such as "
            "Noto Sans CJK for Chinese (the package fonts-noto-cjk)"
        )
    return families


def _place_apart(figure: "Figure", axes: "Axes", labels: list["Annotation"], points: Array) -> None:
    """Move each label to the nearest spot that is clear of the dots and the labels before it."""
    figure.draw_without_rendering()
    axes.set_autoscale_on(False)
    anchors, per_point = axes.transData.transform(points), figure.dpi / 72
    centres, halves = anchors, np.full(anchors.shape, 3 * per_point)
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    around = np.column_stack([np.cos(angles), np.sin(angles)])
    around /= np.abs(around).max(axis=1, keepdims=True)
    for label, anchor, point in zip(labels, anchors, points, strict=True):
        half = np.array(label.get_window_extent().size) / 2 + per_point
        for gap in itertools.count(3.5 * per_point, 4 * per_point):
            spots = anchor + around * (half + gap)
            clear = (np.abs(spots[:, None] - centres) >= half + halves).any(axis=2).all(axis=1)
            if clear.any():
                break
        spot = spots[np.argmax(clear)]
        label.set_position(tuple((spot - anchor) / per_point))
        centres, halves = np.vstack([centres, spot]), np.vstack([halves, half])
        if gap > 4 * per_point:
            edge = axes.transData.inverted().transform(np.clip(anchor, spot - half, spot + half))
            axes.plot(*zip(point, edge, strict=True), color=label.get_color(), linewidth=0.5, alpha=0.5, zorder=0)
