import re

import numpy as np

from csg import reference, walkthrough
from csg.cli import main
from csg.engine.layout import INPUTS, OUTPUTS


def test_the_kernels_step_is_the_references(simd, worked):
    before = np.array([worked["W1"], np.transpose(worked["W2"])])
    loss, weights = walkthrough.kernel_step(*before, 0, [1, 2], 0.01)
    after = before.copy()
    np.testing.assert_allclose(loss, reference.softmax_step(*after, [([0], [1, 2])], 0.01), rtol=1e-6)
    np.testing.assert_allclose([weights[INPUTS], weights[OUTPUTS]], after, atol=2e-7)


def test_the_printed_numbers_are_the_examples(worked, capsys):
    assert main(["walkthrough"]) == 0
    text = capsys.readouterr().out
    for name, key in ("y", "first_softmax"), ("e", "first_error"):
        printed = re.search(rf"^   {name}  +(.*)", text, re.M)[1].split()
        assert printed == [f"{x:.3f}" for x in worked["computed"][key]]
    assert re.findall(r"^(\d)\. ", text, re.M) == list("123456789")
