import io
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from support import every_mode, posix_only, same_weights, topic_purity, topic_sentences

import csg
from csg.engine.layout import Weights
from csg.training import vocabulary


def test_worked_example(simd, worked):
    init = csg.Model.from_arrays(worked["words"], worked["W1"], np.transpose(worked["W2"]))
    assert init.predict_context("natural") == pytest.approx(worked["computed"]["first_softmax"], abs=1e-6)
    model = csg.train(
        [worked["sentence"]], init=init, objective="softmax", batch_size=1, min_count=1, sample=0,
        shrink_window=False, learning_rate=(0.01, 0.01), window=2, epochs=50,
    )  # fmt: skip
    for word, cosine in worked["published_cosines_to_machine"].items():
        assert model.vectors.similarity("machine", word) == pytest.approx(cosine, abs=1e-5)
    assert model.history[-1].loss * 34 == pytest.approx(worked["computed"]["summed_loss_epoch_50"], abs=1e-3)


@every_mode
def test_learns_the_topics(sentences, mode):
    model = csg.train(sentences, dim=16, sample=0, epochs=3, **mode)
    assert topic_purity(model.vectors) > 0.97
    assert model.history[-1]["loss"] < model.history[0].loss
    assert [record.tokens for record in model.history] == [72_000] * 3
    assert model.loss(sentences) == pytest.approx(model.history[-1].loss, rel=0.03)
    chances = model.predict_context("a0")
    assert chances.sum() == pytest.approx(1)
    assert sum(chance for word, chance in zip(model.words, chances, strict=True) if word[0] == "a") > 0.25


@every_mode
@pytest.mark.parametrize("how", [{"threads": 1}, {"threads": 4}], ids=["one", "deterministic"])
def test_repeats_bit_for_bit(sentences, mode, how):
    corpus = csg.Corpus(sentences * (1 if mode["objective"] == "softmax" else 12))
    first, again, other = (csg.train(corpus, dim=9, epochs=2, seed=seed, **mode, **how) for seed in (1, 1, 2))
    assert (first.plan.workers > 1) == (how["threads"] > 1)
    assert same_weights(first, again)
    assert not same_weights(first, other)


@pytest.mark.parametrize("threads", [1, 32])
@pytest.mark.parametrize("mode", [{}, {"deterministic": True}, {"objective": "softmax", "solver": "sgd"}], ids=str)
def test_every_pair_of_one_long_sentence_is_trained_once(threads, mode):
    n = 100_000 if "solver" in mode else 1_000_000
    tokens = np.random.default_rng(0).integers(200, size=n).tolist()
    model = csg.train([tokens], dim=4, window=3, shrink_window=False, sample=0, epochs=1, threads=threads, **mode)
    assert (model.plan.workers > 1) == (threads > 1)
    assert model.history[0].pairs == 6 * n - 12


def test_many_threads_keep_the_loss_and_the_quality():
    corpus = csg.Corpus(topic_sentences(20_000) * 10)
    one, many = (csg.train(corpus, dim=8, epochs=11, threads=threads) for threads in (1, 64))
    assert many.plan.workers == 64
    assert many.history[-1].loss == pytest.approx(one.history[-1].loss, rel=0.03)
    assert topic_purity(many.vectors) > 0.99


@every_mode
def test_two_words_and_a_window_of_500(mode):
    model = csg.train([[0, 1, 1] * 300] * 2, dim=8, window=500, sample=0, epochs=2, **mode)
    assert np.abs(model.input_vectors).max() < 20


def test_counts_solver_fits_the_nine_words_untouched(worked):
    model = csg.train([worked["sentence"]], objective="softmax", min_count=1, window=1, sample=0)
    assert dict(model.predict_context("machine", 2)) == pytest.approx({"and": 0.5, "learning": 0.5}, abs=0.01)
    assert csg.train([worked["sentence"]], objective="softmax", min_count=1).history[-1].loss < np.log(9) - 0.1


def test_max_vocab_breaks_ties_by_first_appearance():
    assert csg.train(["d c b a a"] * 5, max_vocab=3, sample=0).words == ["a", "d", "c"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({name: 0}, name) for name in ("window", "dim", "epochs", "negative", "threads", "learning_rate")),
        ({"sample": float("nan")}, "sample"),
        ({"dim": 2.5}, "dim"),
        ({"windw": 3}, "did you mean 'window'"),
        ({"objective": "hs"}, "hierarchical"),
        ({"objective": ("softmax", "negative")}, "combined"),
        ({"batch_size": 3}, "softmax"),
        ({"objective": "softmax", "solver": "counts", "architecture": "cbow"}, "sgd"),
        ({"encoding": "klingon"}, "klingon"),
        ({"freeze": ["a"]}, "needs init"),
        ({"callbacks": [3]}, "callbacks"),
        ({"checkpoint": "/no/such/folder/x"}, "no folder"),
        ({"checkpoint_seconds": "soon"}, "checkpoint_seconds"),
    ],
    ids=str,
)
def test_bad_options_fail_before_reading(options, message):
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        csg.train((pytest.fail("the corpus was read") for _ in "x"), **options)


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "empty"),
        (["a b c"], {}, "min_count=5: 3 tokens read"),
        (["a", "b"] * 9, {}, "no sentence holds two words.*18 tokens"),
        (["a b"] + ["a", "b"] * 9999, {"sample": 1e-12}, "sample=0"),
        (["a b"] + ["a", "b"] * 99_999, {"sample": 1e-12, "objective": "softmax"}, "sample=0"),
    ],
)
def test_untrained_vectors_are_never_returned(corpus, options, message):
    with pytest.raises(ValueError, match=message):
        csg.train(corpus, **options)


@every_mode
def test_a_wild_rate_stops_early(sentences, mode):
    seen = []
    with pytest.raises(ValueError, match="learning_rate=5"):
        csg.train(sentences, learning_rate=5, epochs=50, callbacks=[lambda _, record: seen.append(record)], **mode)
    assert len(seen) < 3


def test_oversized_jobs_are_refused(sentences, monkeypatch):
    with pytest.raises(MemoryError, match=r"4,000,000 x 65,536 need 2,097.2 GB"):
        Weights({"a": 4_000_000, "b": 4_000_000}, 65_536)
    monkeypatch.setattr(vocabulary, "MAX_SOFTMAX_WORDS", 100)
    with pytest.raises(ValueError, match=r'max_vocab.*objective="negative"'):
        csg.train(sentences, objective="softmax")


def purity_of(sentences):
    return topic_purity(csg.train(sentences * 3, dim=16, sample=0, threads=2).vectors)


def test_in_python_threads(sentences):
    with ThreadPoolExecutor(2) as threads:
        assert min(threads.map(purity_of, [sentences] * 2)) > 0.97


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@posix_only
def test_in_a_forked_child(sentences):
    purity_of(sentences)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(purity_of, [sentences]).get(120) > 0.97


def test_callbacks_get_snapshots_and_can_stop(sentences):
    seen = []

    def stop_after_two(model, record):
        seen.append(model)
        return record.epoch == 2

    model = csg.train(sentences, dim=9, callbacks=[stop_after_two, lambda *_: 0.5])
    assert [len(m.history) for m in (*seen, model)] == [1, 2, 2]
    assert same_weights(seen[1], model)
    assert not same_weights(seen[0], model)


def test_progress_shows_speed_loss_and_time_left(sentences, capsys):
    csg.train(sentences, dim=4, progress=True)
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("words/s", "loss", "<00:00", "100%"))


def test_softmax_batches_survive_bursts_of_one_word():
    generator = np.random.default_rng(0)
    rows = generator.integers(2, 500, (3000, 20)).tolist()
    for place in range(0, 3000, 500):
        rows[place] = generator.integers(2, size=150).tolist()
    train = partial(csg.train, rows, objective="softmax", solver="sgd", dim=16, sample=0, epochs=3)
    assert train().history[-1].loss < np.log(500)
    with pytest.raises(ValueError, match="diverged"):
        train(batch_size=512)


@pytest.mark.parametrize(
    "how",
    [
        "from csg.cli import main; sys.exit(main(['train', text, '-o', path, '--progress', '--epochs=5']))",
        "import csg; csg.train(text, epochs=5, progress=True).save(path)",
    ],
    ids=["command", "python"],
)
def test_a_closed_pipe_does_not_lose_the_run(text_file, tmp_path, how):
    reading, writing = os.pipe()
    os.close(reading)
    code = f"import sys; text, path = sys.argv[1:]; {how}"
    result = subprocess.run([sys.executable, "-c", code, text_file, tmp_path / "m"], stdout=writing, stderr=writing)
    os.close(writing)
    assert (result.returncode, len(csg.load(tmp_path / "m").history)) == (0, 5)


def test_a_closed_stream_is_a_warning(sentences, monkeypatch):
    (closed := io.StringIO()).close()
    monkeypatch.setattr(sys, "stderr", closed)
    with pytest.warns(UserWarning, match="progress cannot be shown"):
        assert len(csg.train(sentences, dim=4, epochs=5, progress=True).history) == 5


@pytest.mark.parametrize("sample", [0, 1e-3])
def test_pairs_count_the_corpus_under_both_softmax_solvers(sentences, sample):
    train = partial(csg.train, sentences, objective="softmax", dim=4, epochs=1, sample=sample)
    assert train().history[0].pairs == pytest.approx(train(solver="sgd").history[0].pairs, rel=0.05)


@every_mode
@pytest.mark.parametrize("kind", ["runs", "one common word"])
def test_runs_of_one_token_stay_stable(sentences, mode, kind):
    rows = [row if index % 20 else ["a0"] * 200 for index, row in enumerate(sentences)]
    if kind == "one common word":
        rows = [[token for word in row for token in (word, "the", "the")] for row in sentences]
    model = csg.train(rows, dim=16, sample=0, epochs=3, **mode)
    assert np.abs(model.input_vectors).max() < 20
    assert topic_purity(model.vectors) > 0.9


def test_the_logger_reports_the_plan_and_each_epoch(sentences, caplog):
    with caplog.at_level("INFO", "csg"):
        model = csg.train(sentences, dim=4, epochs=2)
    read, plan, *epochs = caplog.messages
    assert (read, plan) == (f"read: {model.report}", f"plan: {model.plan}")
    assert [line.split(",")[0] for line in epochs] == [
        f"epoch {e.epoch} of 2: loss {e.loss:.4f}" for e in model.history
    ]


@pytest.mark.parametrize("objective", ["negative", "hierarchical", "softmax"])
def test_a_whole_basket_is_one_window(objective, tmp_path):
    baskets = [list(range(40)), [1, 2], [3]] * 20
    model = csg.train(baskets, objective=objective, window="all", sample=0, epochs=2, dim=4, seed=0)
    assert model.history[0].pairs == pytest.approx(20 * (40 * 39 + 2))
    model.save(tmp_path / "model.safetensors")
    longer = [[i % 40 for i in range(60)]]
    assert csg.load(tmp_path / "model.safetensors").loss(longer) == model.loss(longer, window=59, shrink_window=False)
    with pytest.raises(ValueError, match="each basket on a line of its own"):
        csg.train([[1, 2] * 5001], window="all")


@pytest.mark.parametrize(("n_words", "window"), [(50, 50), (100, 100), (300, 500)])
def test_cbow_is_stable_when_wide_windows_hold_most_words(n_words, window):
    walks = np.random.default_rng(0).integers(n_words, size=(20, 1000))
    model = csg.train(walks, architecture="cbow", window=window, sample=0, epochs=3, seed=1, threads=1)
    assert max(epoch.loss for epoch in model.history) < 3
