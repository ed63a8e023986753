from dataclasses import asdict

import numpy as np
import pytest
from support import every_mode, same_weights

import csg


@every_mode
def test_the_options_say_what_ran_and_repeat_it(sentences, tmp_path, mode):
    lines = [" ".join(row).upper() + "!" for row in sentences[:2000]]
    model = csg.train(lines, dim=4, threads=1, lowercase=True, tokenizer="words", **mode)
    model.save(tmp_path / "m")
    options = asdict(csg.load(tmp_path / "m").options)
    unused = {"max_vocab"} if mode["objective"] == "softmax" else {"max_vocab", "batch_size"}
    assert {name for name, value in options.items() if value is None} == unused
    assert options["epochs"] == len(model.history)
    again = csg.train(lines, **options)
    assert (again.plan, again.words) == (model.plan, model.words)
    assert same_weights(again, model)


@pytest.mark.parametrize(
    ("given", "deterministic"),
    [({}, False), ({"seed": 0}, True), ({"seed": 1, "deterministic": False}, False), ({"deterministic": True}, True)],
)
def test_a_seed_turns_on_deterministic_mode(sentences, given, deterministic):
    assert csg.train(sentences, dim=4, epochs=1, **given).options.deterministic is deterministic


def test_the_plan_shows_the_rate_that_is_applied(sentences, monkeypatch):
    solver, applied = csg.training.solvers.base.Solver, []
    rate_at = solver.rate_at
    monkeypatch.setattr(solver, "rate_at", lambda *arguments: applied.append(rate_at(*arguments)) or applied[-1])
    model = csg.train(sentences * 4, dim=4, threads=4, learning_rate=(0.02, 0.01))
    assert (model.plan.workers, model.options.learning_rate, model.plan.rate_factor) == (4, (0.02, 0.01), 1.2)
    assert np.concatenate(applied)[[0, -1]] == pytest.approx(model.plan.rates, rel=0.01)


def test_more_threads_never_give_fewer_workers(sentences):
    corpus = csg.Corpus(sentences * 3)
    workers = [csg.train(corpus, dim=2, threads=threads).plan.workers for threads in (1, 2, 4, 8, 64)]
    assert workers == [1, 2, 4, 4, 4]
