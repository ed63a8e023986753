"""Type names shared across the package."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Word = str | int
type PathLike = str | os.PathLike[str]
type Array = NDArray[Any]
type Floats = NDArray[np.float32]
