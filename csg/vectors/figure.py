"""A Matplotlib figure that needs no pyplot, and so is in no global list and opens no window."""

import io

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure


class Picture(Figure):
    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), dpi=120)
        FigureCanvasAgg(self)

    def _repr_png_(self) -> bytes:
        """Notebooks show a plain figure only once pyplot has been used."""
        self.savefig(png := io.BytesIO(), format="png", bbox_inches="tight")
        return png.getvalue()
