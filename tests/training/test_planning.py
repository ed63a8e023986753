from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
from support import every_mode, same_weights

import csg
from csg.demo import standard_library_text
from csg.training import planning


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
    workers = [csg.train(corpus, dim=2, epochs=5, threads=threads).plan.workers for threads in (1, 2, 4, 8, 64)]
    assert workers == [1, 2, 4, 4, 4]


@pytest.mark.parametrize(
    ("n_tokens", "n_words", "options", "epochs", "rate"),
    [
        (1_000, 40, {}, 100, 0.035),
        (50_000, 1_500, {}, 48, 0.035),
        (200_000, 4_500, {}, 16, 0.035),
        (2_000_000, 2_700, {}, 5, 0.035),
        (17_000_000, 68_000, {}, 10, 0.033),
        (17_000_000, 68_000, {"architecture": "cbow"}, 10, 0.067),
        (17_000_000, 68_000, {"subwords": True}, 6, 0.05),
        (17_000_000, 68_000, {"objective": "softmax", "solver": "counts"}, 7, 0.05),
        (17_000_000, 30_000, {"objective": "softmax", "solver": "counts"}, 15, 0.05),
        (100_000_000, 250_000, {}, 5, 0.026),
        (10**10, 10**7, {}, 5, 0.025),
    ],
)
def test_the_schedule_follows_the_manuals_rule(n_tokens, n_words, options, epochs, rate):
    job, options = SimpleNamespace(text=SimpleNamespace(n_words=n_words)), csg.Options(**options)
    assert planning._default_epochs(options, job, n_tokens) == epochs
    assert planning._default_rate(options, job, n_tokens) == rate


@pytest.mark.parametrize(
    ("n_words", "count", "options", "sample"),
    [
        (170, 250, {}, 0.018),
        (170, 10**7, {}, 1e-3),
        (10_000, 50, {}, 3e-4),
        (10**5, 50, {}, 1e-4),
        (10**5, 50, {"objective": "softmax"}, 1e-3),
        (170, 250, {"sample": 0}, 0),
    ],
)
def test_subsampling_follows_the_vocabulary(n_words, count, options, sample):
    vocabulary = SimpleNamespace(words=range(n_words), counts=np.full(n_words, count))
    assert planning.with_sample(csg.Options(**options), vocabulary).sample == sample


def test_going_on_keeps_the_short_schedule_and_an_untrained_start_does_not(sentences):
    fresh = csg.train(sentences, init=csg.untrained(sentences, dim=4), update_vocabulary=False)
    further = csg.train(sentences, init=fresh).options
    assert (fresh.options.epochs, further.epochs, further.learning_rate[0]) == (9, 5, 0.025)


@pytest.mark.parametrize("options", [{"learning_rate": 1e-7}, {"sample": 1e-9, "epochs": 1}], ids=str)
def test_learning_nothing_is_an_error(sentences, options):
    with pytest.raises(ValueError, match=r"nothing was (learnt.*random start|trained)"):
        csg.train(sentences, **options)


@pytest.mark.parametrize("n_tokens", [20_000, 80_000])
def test_the_softmax_beats_word_frequencies_on_little_text(n_tokens):
    lines = list(csg.Corpus(standard_library_text(), lowercase=True, tokenizer="words").sentences())
    lines = [lines[i] for i in np.random.default_rng(0).permutation(len(lines))]
    n_lines = int(np.searchsorted(np.cumsum(list(map(len, lines))), n_tokens))
    model, held_out = csg.train(lines[:n_lines], objective="softmax", sample=0), lines[-2000:]
    rows = [model.vectors.index[word] for line in held_out for word in line if word in model.vectors]
    assert model.loss(held_out) < -np.log(model.counts[rows] / model.counts.sum()).mean()


def test_only_a_sample_that_was_given_is_inherited(sentences):
    few = [["a0", "a1", "a2"]] * 9
    assert csg.train(sentences, init=csg.train(few)).options.sample == csg.train(sentences).options.sample
    assert csg.train(sentences, init=csg.train(few, sample=0.5)).options.sample == 0.5
