"""The vectors of a model trained from counts, made from both of its matrices."""

import numpy as np

from csg._types import Array, Floats
from csg.objectives.logistic import noise_distribution


def blend(inputs: Floats, outputs: Floats, counts: Array) -> Floats:
    """The centred output vectors plus the centred input vectors, scaled to a fifth of their size.

    Means weigh each word by count ** 0.75. The loss fixes only the product of the two matrices' sizes,
    so their ratio is set here.
    """
    weights = noise_distribution(counts, 0.75).astype(np.float32)
    inputs, outputs = (matrix - np.einsum("i,ij->j", weights, matrix) for matrix in (inputs, outputs))
    input_size, output_size = (np.einsum("i,ij,ij->", weights, matrix, matrix) ** 0.5 for matrix in (inputs, outputs))
    outputs += inputs * (0.2 * output_size / input_size if input_size and output_size else 1)
    return np.asarray(outputs)
