"""Type names shared across the package."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Word: TypeAlias = str | int
PathLike: TypeAlias = str | os.PathLike[str]
Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float32]
