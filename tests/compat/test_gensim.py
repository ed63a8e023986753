import inspect
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import topic_purity, topic_sentences

from csg.compat.gensim import CallbackAny2Vec, KeyedVectors, LineSentence, Text8Corpus, Word2Vec, models, utils

gensim = pytest.importorskip("gensim")
theirs = gensim.models.word2vec


def defaults(function):
    return [(parameter.name, parameter.default) for parameter in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize(
    ("module", "name"),
    [
        *(
            ("word2vec", name)
            for name in ("Word2Vec", "KeyedVectors", "LineSentence", "Text8Corpus", "PathLineSentences")
        ),
        *(
            ("fasttext", name)
            for name in ("FastText", "FastTextKeyedVectors", "load_facebook_model", "save_facebook_model")
        ),
        *(("phrases", name) for name in ("Phrases", "FrozenPhrases", "original_scorer", "npmi_scorer")),
    ],
)
def test_signatures_are_gensims(module, name):
    ours, peer = (getattr(getattr(root, module), name) for root in (models, gensim.models))
    assert defaults(ours) == defaults(peer)
    for method, _ in inspect.getmembers(ours, inspect.isroutine):
        if not method.startswith("_") and method not in ("adopt", "as_corpus", "save", "load"):
            assert defaults(getattr(ours, method)) == defaults(getattr(peer, method)), method


def test_imports_neither_gensim_nor_the_extras():
    code = "import sys, csg.compat.gensim; print({'gensim', 'matplotlib', 'mpi4py', 'tqdm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("more", [{}, {"sg": 1}, {"hs": 1}, {"hs": 1, "negative": 0}], ids=str)
def test_what_graph_libraries_call(sentences, more):
    model = Word2Vec(sentences, vector_size=16, min_count=0, seed=None, batch_words=4, sample=0, workers=64, **more)
    assert model.native.options.architecture == ("skipgram" if "sg" in more else "cbow")
    assert topic_purity(model.wv.native) > 0.97
    assert (model.corpus_count, model.corpus_total_words) == (6000, 72_000)
    assert np.array_equal(model.wv["a0"], model.wv.vectors[model.wv.key_to_index["a0"]])
    assert np.array_equal(model.wv[0], model.wv[model.wv.index_to_key][0])


def test_build_train_update_save_and_load(sentences, tmp_path):
    model = Word2Vec(vector_size=16, sample=0, sg=1, workers=1)
    with pytest.raises(RuntimeError, match="build_vocab"):
        model.train(sentences, epochs=1)
    model.build_vocab(sentences)
    assert model.train(sentences, total_examples=model.corpus_count, epochs=3) == (216_000, 216_000)
    model.save(tmp_path / "m")
    new_text, loaded = topic_sentences(2000, 1, "xy"), Word2Vec.load(tmp_path / "m")
    for each in (model, loaded):
        each.wv["a0"] = np.ones(16)
        each.build_vocab(new_text, update=True)
        each.train(new_text, total_examples=each.corpus_count, epochs=each.epochs)
    assert np.array_equal(loaded.wv.vectors, model.wv.vectors)
    assert (len(model.wv), model.wv["a0"].tolist()) == (200, [1] * 16)
    assert model.wv.get_vecattr("x0", "count") == sum(row.count("x0") for row in new_text)
    assert topic_purity(model.wv.native) > 0.95


def test_callbacks_and_cumulative_loss(sentences):
    events, losses = [], []

    class Recorder(CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append(len(model.wv))

        def on_epoch_begin(self, model):
            events.append("begin")

        def on_epoch_end(self, model):
            events.append("end")
            losses.append(model.get_latest_training_loss())

        def on_train_end(self, model):
            events.append("done")

    model = Word2Vec(sentences, vector_size=8, epochs=2, compute_loss=True, callbacks=[Recorder()])
    assert events == [160, "begin", "end", "begin", "end", "done"]
    assert losses == pytest.approx(np.cumsum([record.loss * record.pairs for record in model.native.history]))


@pytest.mark.parametrize("name", ["cbow_mean", "null_word", "sorted_vocab"])
def test_what_cannot_be_honoured_raises(name):
    with pytest.raises(NotImplementedError, match=name):
        Word2Vec(**{name: name == "null_word"})


def test_readers(text_file, sentences):
    assert list(LineSentence(text_file, 5, limit=3)) == list(theirs.LineSentence(text_file, 5, limit=3))
    with open(text_file, "rb") as stream:
        assert list(LineSentence(stream)) == sentences
    sources = [{"sentences": s} for s in (sentences, LineSentence(text_file), Text8Corpus(text_file))]
    matrices = [
        Word2Vec(**source, vector_size=4, workers=1).wv.vectors for source in [*sources, {"corpus_file": text_file}]
    ]
    assert all(np.array_equal(matrix, matrices[0]) for matrix in matrices)


def test_keyed_vectors_change_and_travel(tmp_path):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["a", "b"], [[1, 0], [0, 1]])
    assert vectors.most_similar("a") == [("b", 0)]
    vectors.add_vectors(["b", "c"], [[9, 9], [2, 0]])
    vectors["a"] = [0, 3]
    assert vectors.most_similar("a") == [("b", 1), ("c", 0)]
    assert vectors.get_mean_vector(["a", "missing"]).tolist() == [0, 1]
    vectors.save(tmp_path / "native")
    vectors.save_word2vec_format(tmp_path / "binary", binary=True)
    for loaded in (
        KeyedVectors.load(tmp_path / "native"),
        KeyedVectors.load_word2vec_format(tmp_path / "binary", binary=True),
    ):
        assert (loaded.index_to_key, loaded.vectors.tolist()) == (["a", "b", "c"], [[0, 3], [0, 1], [2, 0]])


def test_the_tiny_examples_of_gensims_tutorials():
    model = Word2Vec([["cat", "say", "meow"], ["dog", "say", "woof"]], min_count=1)
    assert model.train([["cat", "dog"]], total_examples=1, epochs=1) == (2, 2)
    with pytest.warns(UserWarning, match="unchanged"):
        assert model.train([["hello", "world"]], total_examples=1, epochs=1) == (0, 2)
    model.min_count = 2
    model.build_vocab([["hello", "world"]], update=True)
    assert len(model.wv) == 5


def test_locked_vectors_stay(sentences):
    model = Word2Vec(sentences, vector_size=4, epochs=1)
    before, model.wv.vectors_lockf = model.wv.vectors.copy(), np.arange(160) % 2
    model.train(sentences, epochs=1)
    assert (model.wv.vectors != before).any(axis=1).tolist() == [False, True] * 80


def test_edits_in_place_are_seen_and_saved(tmp_path):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["a", "b"], [[1, 0], [0, 1]])
    vectors.most_similar("a")
    vectors = pickle.loads(pickle.dumps(vectors))
    vectors.vectors[0] = 7
    assert vectors.most_similar(np.array([0, 5]), topn=1) == [("b", 1)]
    vectors.index_to_key[1], vectors.key_to_index["B"] = "B", vectors.key_to_index.pop("b")
    vectors.add_vector("B", [9, 9])
    vectors.save(tmp_path / "v")
    assert KeyedVectors.load(tmp_path / "v")[["a", "B"]].tolist() == [[7, 7], [0, 1]]


def test_only_a_seed_that_was_given_repeats_the_run(sentences, tmp_path):
    for seed, expected in [({}, False), ({"seed": None}, False), ({"seed": 1}, True)]:
        Word2Vec(sentences, vector_size=4, epochs=1, **seed).save(tmp_path / "w2v.bin")
        loaded = Word2Vec.load(tmp_path / "w2v.bin")
        loaded.train(sentences, epochs=1)
        assert loaded.native.options.deterministic == expected


def test_one_call_and_two_give_the_same_model(sentences):
    at_once, in_steps = Word2Vec(sentences, vector_size=4, workers=1), Word2Vec(vector_size=4, workers=1)
    in_steps.build_vocab(sentences)
    in_steps.train(sentences, epochs=5)
    assert np.array_equal(at_once.wv.vectors, in_steps.wv.vectors)


def test_a_file_is_lines_of_words_as_in_gensim(tmp_path):
    (path := tmp_path / "a.txt").write_text("id\ttext\n" + "1\tsome words here\n" * 9)
    assert Word2Vec(LineSentence(path)).wv.index_to_key == ["1", "some", "words", "here"]


def test_the_layer_keeps_gensims_tokens_and_lets_a_run_learn_nothing(sentences, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n" + '1,"yes, the king."\n' * 50)
    assert "king." in Word2Vec(corpus_file=tmp_path / "a.csv").wv
    assert len(Word2Vec(sentences, alpha=1e-7, min_alpha=1e-8).wv) == 160


def test_a_callback_may_reset_the_loss_and_the_rate_may_end_at_zero(sentences):
    losses = []

    class Resetting(CallbackAny2Vec):
        def on_epoch_end(self, model):
            losses.append(model.get_latest_training_loss())
            model.running_training_loss = 0

    model = Word2Vec(sentences, vector_size=4, epochs=1, min_alpha=0)
    assert model.native.plan.rates[1] == 0
    model.min_alpha = 0.01
    model.train(sentences, epochs=3, end_alpha=0, callbacks=[Resetting()])
    assert model.native.plan.rates[1] == 0
    assert losses == pytest.approx([record.loss * record.pairs for record in model.native.history])


@pytest.mark.usefixtures("_home")
def test_files_keep_their_spelling_and_folders_their_order(tmp_path):
    rows = [["cafe\u0301", "caf\xe9"], ["b", "c"]]
    utils.save_as_line_sentence(rows[1:], "~/2.txt.gz")
    utils.save_as_line_sentence(rows[:1], "~/1.txt")
    assert list(reader := models.word2vec.PathLineSentences("~")) == rows
    assert Word2Vec(reader, min_count=1).wv.index_to_key == rows[0] + rows[1]
    assert Word2Vec(corpus_file="~/1.txt", min_count=1).wv.index_to_key == rows[0]


def test_floats_and_numpy_scalars_stand_for_whole_numbers(sentences):
    loose = Word2Vec(
        sentences, vector_size=4.0, window=np.int8(3), epochs=1.0, min_count=4.5, seed=np.int64(1), sg=True
    )
    plain = Word2Vec(sentences, vector_size=4, window=3, epochs=1, seed=1, sg=1)
    assert np.array_equal(loose.wv.vectors, plain.wv.vectors)


def test_the_vocabulary_is_gensims_under_a_rule_and_from_counts(sentences):
    def rule(word, count, min_count):
        return {"a0": utils.RULE_DISCARD, "rare": utils.RULE_KEEP}.get(word, utils.RULE_DEFAULT)

    found = []
    for kind in Word2Vec, theirs.Word2Vec:
        model = kind([*sentences, ["rare"]], vector_size=4, epochs=1, min_count=200, trim_rule=rule)
        model.build_vocab_from_freq({"a1": 1, "new": 200, "few": 199}, update=True)
        found.append({word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key})
    assert found[0] == found[1]
    assert len(Word2Vec(sentences, vector_size=4, epochs=1, max_vocab_size=1e1).wv) == 10


def test_intersected_vectors_stay_locked_through_a_save_and_new_words(sentences, tmp_path):
    (tmp_path / "v.txt").write_text("2 2\na0 1 2\nother 3 4\n")
    model = Word2Vec(vector_size=2)
    model.build_vocab(sentences)
    model.wv.intersect_word2vec_format(tmp_path / "v.txt")
    model.save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model")
    model.build_vocab([["a1", "new"]] * 9, update=True)
    before = model.wv.vectors.copy()
    model.train([*sentences, *[["a1", "new"]] * 9], epochs=1)
    assert model.wv["a0"].tolist() == [1, 2]
    assert np.flatnonzero((model.wv.vectors == before).all(axis=1)).tolist() == [model.wv.get_index("a0")]


def test_predictions_and_scores_follow_the_text(sentences):
    model = Word2Vec(sentences, vector_size=16, hs=1, sample=0)
    peer = theirs.Word2Vec(vector_size=16)
    peer.wv, peer.syn1neg = model.wv, model.syn1neg
    ours, expected = (dict(each.predict_output_word(["a1", "a2", "x"], 4)) for each in (model, peer))
    assert ours == pytest.approx(expected, rel=1e-4)
    likely, unlikely = model.score([["a0", "a1", "a2"], ["a0", "b1", "c2"]])
    assert (
        unlikely
        < likely
        == pytest.approx(-3 * only_hierarchical(model).loss([["a0", "a1", "a2"]], shrink_window=False), rel=1e-4)
    )


def only_hierarchical(model):
    native = model.native
    blocks = {name: block for name, block in native.blocks.items() if name != "output_vectors"}
    return replace(native, blocks=blocks, options=replace(native.options, objective="hierarchical"))


def test_what_a_callback_changes_holds_for_the_next_epoch(sentences):
    rates = []

    class Steering(CallbackAny2Vec):
        def on_epoch_end(self, model):
            rates.append(model.native.options.learning_rate)
            if len(rates) == 1:
                model.alpha = 0.04
            if len(rates) == 2:
                model.wv["a0"] = np.ones(4)
                model.wv.vectors_lockf = np.arange(160) != model.wv.get_index("a0")
            if len(rates) == 4:
                model.wv["a1"] = np.full(4, 2)

    model = Word2Vec(sentences, vector_size=4, epochs=4, alpha=0.02, min_alpha=0, callbacks=[Steering()])
    np.testing.assert_allclose(rates, [(0.02, 0), (0.03, 0), (0.02, 0), (0.02, 0)])
    assert (model.wv[["a0", "a1"]].tolist(), model.train_count) == ([[1] * 4, [2] * 4], 1)


@pytest.mark.parametrize("is_joined", [False, True])
def test_each_epoch_has_its_own_pass_and_an_unchanged_one_is_not_read_again(is_joined):
    class Shards:
        def __init__(self, topics):
            self.topics, self.ends = iter(topics), 0

        def __iter__(self):
            yield from topic_sentences(300, 0, next(self.topics))
            self.ends += 1

    for topics, ends in ("abc", 3), ("aab", 2), ("aaa", 1):
        model, shards = (
            Word2Vec(vector_size=4, sample=0),
            Shards("d" * is_joined + topics),
        )  # joining peeks, as in gensim
        model.build_vocab(topic_sentences(900, 0, "abcd"))
        before = dict(zip(model.wv.index_to_key, model.wv.vectors.tolist(), strict=True))
        model.train(models.Phrases([["x", "y"]])[shards] if is_joined else shards, epochs=3)
        moved = {word[0] for word, vector in before.items() if model.wv[word].tolist() != vector}
        assert (moved, shards.ends) == (set(topics), ends)


def test_a_callback_may_swap_the_text_and_end_at_zero_but_not_add_epochs(sentences):
    text, events = list(sentences), []

    class Meddling(CallbackAny2Vec):
        def on_epoch_end(self, model):
            events.append((model.native.report.tokens_read, model.native.options.sample))
            del text[3000:]
            model.epochs, model.sample = model.epochs + 1, 1e-9
            model.alpha = model.min_alpha = model.alpha - 0.0125

    Word2Vec(text, vector_size=4, epochs=3, callbacks=[Meddling()])
    assert events == [(72_000, 1e-3), (36_000, 1e-3), (36_000, 1e-3)]


def test_a_model_follows_its_sorted_vectors(sentences, tmp_path):
    model = Word2Vec(sentences, vector_size=4, epochs=1, hs=1)
    model.build_vocab([["a1", "new"]] * 9000, update=True)
    model.train([["a1", "new"]] * 90, epochs=1)

    def facts(model):
        paths = [model.wv.get_vecattr("new", name).tolist() for name in ("code", "point")]
        return paths, model.score([["a1", "new", "b2"]]).tolist(), model.syn1neg[model.wv.get_index("new")].tolist()

    before = facts(model)
    model.wv.sort_by_descending_frequency()
    model.save(tmp_path / "model")
    model.wv.save(tmp_path / "wv")
    assert KeyedVectors.load(tmp_path / "wv").get_vecattr("new", "code").tolist() == before[0][0]
    assert model.wv.index_to_key[:2] == ["a1", "new"]
    assert facts(model) == facts(Word2Vec.load(tmp_path / "model")) == before


def test_codes_and_points_mean_what_they_do_in_gensim(sentences):
    model = Word2Vec(sentences, vector_size=4, epochs=1, hs=1, negative=0)
    chances = []
    for word in model.wv.index_to_key:
        code, point = (model.wv.get_vecattr(word, name) for name in ("code", "point"))
        chances.append(np.prod(1 / (1 + np.exp((2.0 * code - 1) * (model.syn1[point] @ model.wv["a0"])))))
    np.testing.assert_allclose(chances, model.native.predict_context("a0"), rtol=1e-4)


def test_float64_vectors_are_saved_whole(tmp_path):
    vectors = KeyedVectors(1, dtype=np.float64)
    vectors.add_vector("third", [1 / 3])
    vectors.save(tmp_path / "v")
    assert KeyedVectors.load(tmp_path / "v").vectors.tolist() == [[1 / 3]]
