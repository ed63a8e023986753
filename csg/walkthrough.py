"""One Skip-Gram step on a nine-word sentence, with every number printed, in NumPy and then in the Cython kernel."""

import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from csg import reference
from csg._types import Array
from csg.engine import softmax
from csg.engine.layout import INPUTS, OUTPUTS, Weights


def example() -> dict[str, Any]:
    """The `sentence`, its `words`, `window` and `learning_rate`, and start weights `W1` (V x N) and `W2` (N x V)."""
    return dict(json.loads(files("csg").joinpath("worked_example.json").read_text("utf-8")))


def kernel_step(inputs: Array, outputs: Array, centre: int, heads: Sequence[int], rate: float) -> tuple[float, Weights]:
    """The loss, and the weights after the kernel's step from these."""
    weights = Weights.holding({INPUTS: inputs, OUTPUTS: outputs})
    window = np.array([centre]), np.array(heads), np.array([len(heads)]), np.array([0])
    batches = softmax.batches_of(*window, len(inputs), cbow=False)
    loss, _ = softmax.kernel(weights, 1, 1).train(*batches, np.full(1, rate, np.float32))
    return loss, weights


def _table(columns: Sequence[object], rows: dict[str, Array], digits: int = 3) -> str:
    width = max(digits + 4, *(len(str(column)) + 1 for column in columns))
    lines = [" " * 24 + "".join(f"{column:>{width}}" for column in columns)]
    lines += [f"   {name:21}" + "".join(f"{x:{width}.{digits}f}" for x in row) for name, row in rows.items()]
    return "\n".join(lines) + "\n"


def steps() -> Iterator[str]:
    """The walk-through, a paragraph or a table at a time."""
    given = example()
    words, rate, inputs, outputs = (
        given["words"],
        given["learning_rate"],
        np.array(given["W1"]),
        np.array(given["W2"]).T,
    )
    centre, heads = next(reference.windows([words.index(word) for word in given["sentence"].split()], given["window"]))
    name, dims = words[centre], range(inputs.shape[1])
    yield f'The sentence is "{given["sentence"]}".'
    yield f"It has V = {len(words)} words. W and W' have {len(dims)} numbers for each, and the window C is 2."
    yield f'The first centre is "{name}". Of its 2C heads, only the {len(heads)} on its right are in the sentence.\n'

    one_hot = np.eye(len(words))
    yield "1. The input x is one-hot."
    yield _table(words, {"x": one_hot[centre]}, 0)
    hidden, scores = reference.forward(inputs, outputs, [centre])
    yield "2. The hidden row is h = x W, which only picks the centre's row of W."
    yield _table(dims, {"h": hidden})
    yield "3. Each word's score is the dot product of h with its row of W': u = W' h."
    yield _table(words, {"u": scores})
    chances = reference.softmax(scores)
    yield "4. The softmax is y = exp(u - max u) / sum. Taking the greatest score away keeps exp from overflowing."
    yield _table(words, {"exp(u - max u)": np.exp(scores - scores.max()), "y": chances})
    error, loss = reference.summed_error(chances, heads), reference.cross_entropy(scores, heads)
    yield "5. All heads share y. A head's error is y less its word's one-hot vector, and e is the sum of the errors."
    yield _table(words, {f"y - {words[head]}": chances - one_hot[head] for head in heads} | {"e": error})
    yield f"   The loss is {' '.join(f'- ln {chances[head]:.5f}' for head in heads)} = {loss:.4f}.\n"
    yield "6. The gradient of W' is the outer product of e and h."
    yield _table(dims, dict(zip(words, np.outer(error, hidden), strict=True)))
    yield "7. The gradient of W is zero but for the centre's row, where it is e W'."
    yield _table(dims, {name: error @ outputs})

    new_inputs, new_outputs = inputs.copy(), outputs.copy()
    reference.softmax_step(new_inputs, new_outputs, [([centre], heads)], rate)
    yield f"8. The update takes {rate} times its gradient from each matrix. The heads' rows of W' move towards h."
    yield _table(dims, {f"W  {name}": new_inputs[centre]} | {f"W' {w}": new_outputs[i] for i, w in enumerate(words)}, 4)
    after = reference.cross_entropy(reference.forward(new_inputs, new_outputs, [centre])[1], heads)
    yield f"   The loss of this window is now {after:.4f}.\n"

    kernel_loss, weights = kernel_step(inputs, outputs, centre, heads, rate)
    rows = {f"W  {name}, NumPy": new_inputs[centre], f"W  {name}, kernel": weights[INPUTS][centre]}
    for head in heads:
        rows |= {f"W' {words[head]}, NumPy": new_outputs[head], f"W' {words[head]}, kernel": weights[OUTPUTS][head]}
    yield "9. The Cython kernel takes the same step, in float32."
    yield _table(dims, rows, 6)
    gap = max(np.abs(weights[INPUTS] - new_inputs).max(), np.abs(weights[OUTPUTS] - new_outputs).max())
    yield f"   Its loss is {kernel_loss:.6f}, against {loss:.6f}. No weight differs by more than {gap:.1e}."
