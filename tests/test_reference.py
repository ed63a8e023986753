import numpy as np
import pytest

from csg import reference

STEPS = {
    "softmax": lambda w, o, rate: reference.softmax_step(w, o, [([1], [0, 2, 2]), ([1], [1]), ([3], [4])], rate),
    "negative": lambda w, o, rate: reference.negative_sampling_step(w, o, [0, 2, 2], 1, [3, 1, 3, 4], rate),
    "hierarchical": lambda w, o, rate: reference.logistic_step(w, o, [0, 4], [2, 1, 0], [1, 0, 0], rate),
}


def slopes(loss, matrix):
    result = np.zeros_like(matrix)
    for place in np.ndindex(matrix.shape):
        for sign in (1, -1):
            matrix[place] += sign * 1e-6
            result[place] += sign * loss() / 2e-6
            matrix[place] -= sign * 1e-6
    return result


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_steps_follow_finite_differences(step):
    before = np.random.default_rng(0).normal(size=(2, 5, 3))
    after = before.copy()
    step(*after, 1.0)
    np.testing.assert_allclose(before - after, slopes(lambda: step(*before, 0.0), before), atol=1e-7)


def test_each_cbow_source_takes_the_gradient_of_the_mean():
    before = np.random.default_rng(0).normal(size=(2, 5, 3))
    after, batch = before.copy(), [([0, 2, 2], [1])]
    reference.softmax_step(*after, batch, 1.0)
    expected = slopes(lambda: reference.softmax_step(*before, batch, 0.0), before) * [[[3]], [[1]]]
    np.testing.assert_allclose(before - after, expected, atol=1e-7)


def test_worked_example(worked):
    inputs, outputs = np.array(worked["W1"]), np.array(worked["W2"]).T.copy()
    sentence = [worked["words"].index(word) for word in worked["sentence"].split()]
    computed = worked["computed"]
    _, logits = reference.forward(inputs, outputs, [0])
    assert reference.softmax(logits) == pytest.approx(computed["first_softmax"], abs=1e-12)
    assert reference.summed_error(reference.softmax(logits), [1, 2]) == pytest.approx(
        computed["first_error"], abs=1e-12
    )
    losses = reference.train(inputs, outputs, [sentence], 2, 0.01, 50)
    assert losses[::49] == pytest.approx([computed["summed_loss_epoch_1"], computed["summed_loss_epoch_50"]], abs=1e-10)
    units = dict(zip(worked["words"], inputs / np.linalg.norm(inputs, axis=1, keepdims=True), strict=True))
    for word, cosine in worked["published_cosines_to_machine"].items():
        assert units["machine"] @ units[word] == pytest.approx(cosine, abs=1e-12)


def test_merge_sums_unrelated_changes_and_averages_like_ones():
    assert reference.merge(np.ones(2), np.array([[2.0, 1], [1, 3]])).tolist() == [2, 3]
    assert reference.merge(np.ones(2), np.array([[2.0, 3], [2, 3]])).tolist() == [2, 3]
