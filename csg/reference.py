"""Skip-Gram in plain float64 NumPy: slow, short, and what the kernels are tested against.

`inputs` is W and `outputs` is W', each with a row for every word. Steps change them in place,
use only the weights from before the step, and return the loss before the step.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Example = tuple[Sequence[int], Sequence[int]]


def windows(sentence: Sequence[int], window: int) -> Iterator[tuple[int, list[int]]]:
    """Each centre word that has any context, with its context words."""
    for i, centre in enumerate(sentence):
        if context := [*sentence[max(0, i - window) : i], *sentence[i + 1 : i + 1 + window]]:
            yield centre, context


def forward(inputs: Matrix, outputs: Matrix, sources: Sequence[int]) -> tuple[Matrix, Matrix]:
    """h, the mean of the input rows (Skip-Gram has one), and the logits u = W' h."""
    hidden = inputs[list(sources)].mean(axis=0)
    return hidden, outputs @ hidden


def log_softmax(logits: Matrix) -> Matrix:
    """Taking the greatest logit away first keeps exp from overflowing."""
    shifted: Matrix = logits - logits.max()
    return shifted - float(np.log(np.exp(shifted).sum()))


def softmax(logits: Matrix) -> Matrix:
    return np.exp(log_softmax(logits))


def cross_entropy(logits: Matrix, targets: Sequence[int]) -> float:
    """m logsumexp(u) - sum(u[o]), for the m heads."""
    return float(-log_softmax(logits)[list(targets)].sum())


def summed_error(probabilities: Matrix, targets: Sequence[int]) -> Matrix:
    """e = m y - sum(onehot(o)): the heads' errors added up, and the loss's gradient in u."""
    return len(targets) * probabilities - np.bincount(targets, minlength=len(probabilities))


def softmax_step(inputs: Matrix, outputs: Matrix, batch: Sequence[Example], rate: float) -> float:
    """One SGD step on a batch of (sources, targets): ([centre], context), or for CBOW (context, [centre]).

    As in word2vec, each of CBOW's sources takes the whole gradient of their mean.
    """
    input_gradient, output_gradient, loss = np.zeros_like(inputs), np.zeros_like(outputs), 0.0
    for sources, targets in batch:
        hidden, logits = forward(inputs, outputs, sources)
        error = summed_error(softmax(logits), targets)
        np.add.at(input_gradient, list(sources), outputs.T @ error)
        output_gradient += np.outer(error, hidden)
        loss += cross_entropy(logits, targets)
    inputs -= rate * input_gradient
    outputs -= rate * output_gradient
    return loss


def train(
    inputs: Matrix, outputs: Matrix, sentences: Sequence[Sequence[int]], window: int, rate: float, epochs: int
) -> list[float]:
    """Textbook Skip-Gram, one centre word at a time. Returns each epoch's summed loss."""
    examples = [([centre], context) for sentence in sentences for centre, context in windows(sentence, window)]
    return [sum(softmax_step(inputs, outputs, [example], rate) for example in examples) for _ in range(epochs)]


def logistic_step(
    inputs: Matrix, outputs: Matrix, sources: Sequence[int], rows: Sequence[int], labels: Sequence[int], rate: float
) -> float:
    """Every source row predicts each output row's label, 1 or 0, through a sigmoid."""
    yes = np.tile(np.array(labels, float), (len(sources), 1))
    return block_step(inputs, outputs, sources, rows, yes, 1 - yes, np.full(len(sources), rate))


def negative_sampling_step(
    inputs: Matrix, outputs: Matrix, sources: Sequence[int], target: int, noise: Sequence[int], rate: float
) -> float:
    """Tell the target from the noise words. A noise word that is the target is skipped."""
    others = [word for word in noise if word != target]
    return logistic_step(inputs, outputs, sources, [target, *others], [1] + [0] * len(others), rate)


def block_step(
    inputs: Matrix, outputs: Matrix, sources: Sequence[int], rows: Sequence[int], yes: Matrix, no: Matrix, rates: Matrix
) -> float:
    """Output row j is a target of source i with weight yes[i, j], and is not with weight no[i, j]. Each has a rate."""
    x, o = inputs[list(sources)], outputs[list(rows)]
    scores = x @ o.T
    errors = rates[:, None] * (no * np.exp(-np.logaddexp(0, -scores)) - yes * np.exp(-np.logaddexp(0, scores)))
    np.subtract.at(inputs, list(sources), errors @ o)
    np.subtract.at(outputs, list(rows), errors.T @ x)
    return float((yes * np.logaddexp(0, -scores) + no * np.logaddexp(0, scores)).sum())


def reach_chances(distances: NDArray[np.int64], window: int, shrink: bool) -> Matrix:
    """The chance that a window holds the word at each distance. A shrinking one's radius is uniform on 1..window."""
    distances = np.abs(distances)
    chances = (window + 1 - distances) / window if shrink else np.ones(distances.shape)
    return np.asarray(chances * (distances > 0) * (distances <= window))


def shared_noise_weights(weights: Matrix, targets: Sequence[int], noise: Sequence[int], negative: float) -> Matrix:
    """For a block in which source i has target j with weights[i, j]: the weight of each of its shared noise words.

    Together they stand for `negative` draws of each pair's own, of which one that is the pair's target is skipped.
    """
    return np.asarray(weights @ np.not_equal.outer(targets, noise) * negative / len(noise))


def tree_path(links: NDArray[np.int32], word: int) -> tuple[list[int], list[int]]:
    """Hierarchical softmax's rows and labels: the nodes from `word` up to the root, and the turn at each.

    links[word] and links[n_words + node] are 2 * parent + branch, and -1 at the root.
    """
    nodes, labels, link = [], [], links[word]
    while link >= 0:
        nodes.append(link // 2)
        labels.append(1 - link % 2)
        link = links[(len(links) + 1) // 2 + link // 2]
    return nodes, labels


def merge(row: Matrix, versions: Matrix) -> Matrix:
    """Join replicas' versions of a row: unrelated changes add up, and those that agree are averaged."""
    changes = versions - row
    total: Matrix = changes.sum(axis=0)
    apart, together = float((changes**2).sum()), float(total @ total)
    return row + total * (apart / together if together > apart else 1)


def ngram_buckets(word: str, shortest: int, longest: int, n_buckets: int) -> list[int]:
    """fastText's bucket for each run of characters of <word>: 32-bit FNV-1a, over its UTF-8 taken as signed bytes."""
    text, buckets = f"<{word}>", []
    for first in range(0 if word == "</s>" else len(text)):
        for stop in range(first + shortest, min(first + longest, len(text)) + 1):
            code = 2166136261
            for byte in np.frombuffer(text[first:stop].encode(), np.int8).tolist():
                code = (code ^ byte) * 16777619 % 2**32
            buckets += [] if stop == 1 or first == len(text) - 1 else [code % n_buckets]
    return buckets


def spread(
    changes: Matrix, own: Matrix, ngrams: Matrix, rows: Sequence[Sequence[int]], damping: float, decay: float
) -> Matrix:
    """Hand each word's change on to its own row and to its `rows` of `ngrams`. Returns the words' new vectors.

    An n-gram gains the mean change of all the words that moved, however many hold it. Of what remains of each change,
    it adds up unrelated ones, as in fastText, and takes less of those that agree, down to their mean.
    """
    holds = np.array([np.bincount(np.array(each, int), minlength=len(ngrams)) for each in rows])
    squares = (changes**2).sum(axis=1)
    n_words = max(1, int(np.count_nonzero(squares)))
    common = changes.sum(axis=0) / n_words
    moves = holds.T @ squares > 0
    totals, apart, n_moved = ((holds.T @ each)[moves] for each in (changes, squares, squares > 0))
    rest = totals - np.outer(n_moved, common)
    # An n-gram that most words hold moves their mean, so its overshoot would not show in the rest.
    together = np.maximum((totals**2).sum(axis=1) * np.minimum(1, n_moved / n_words), (rest**2).sum(axis=1))
    divisors = np.minimum(1 + damping * np.maximum(0, together / apart - 1), n_moved)
    ngrams[moves] = (1 - decay) * ngrams[moves] + common + rest / divisors[:, None]
    own += changes - decay * own * (squares[:, None] > 0)
    return np.asarray((own + holds @ ngrams) / (1 + holds.sum(axis=1, keepdims=True)))
