import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import csg
from csg.compat.sklearn import Vectorizer

# The other checks feed an estimator matrices of numbers.
CHECKS = [
    "check_do_not_raise_errors_in_init_or_set_params", "check_estimator_cloneable", "check_estimator_repr",
    "check_estimator_tags_renamed", "check_get_params_invariance", "check_mixin_order",
    "check_no_attributes_set_in_init", "check_parameters_default_constructible", "check_set_params",
    "check_transformers_unfitted", "check_valid_tag_types",
]  # fmt: skip
QUICK = {"dim": 8, "epochs": 3, "seed": 0, "threads": 1}


@pytest.fixture(scope="module")
def texts(sentences):
    return [" ".join(row) for row in sentences[:900]]


@pytest.mark.parametrize("check", CHECKS)
def test_estimator_checks(check):
    getattr(estimator_checks, check)("Vectorizer", Vectorizer())


def test_it_trains_and_embeds_as_csg_does_from_any_container(texts):
    expected = csg.train(texts, **QUICK).vectors.embed(texts, "sif")
    for given in texts, iter(texts), np.array(texts), pd.Series(texts)[::-1][::-1], [text.split() for text in texts]:
        assert np.array_equal(Vectorizer(weighting="sif", **QUICK).fit_transform(given), expected)


def test_grid_search_in_two_processes_and_joblib(texts, tmp_path):
    labels = [max("abcdefgh", key=text.count) for text in texts]
    pipeline = make_pipeline(Vectorizer(seed=0), LogisticRegression(alpha=0.01, max_iter=1000))
    search = GridSearchCV(pipeline, {"vectorizer__dim": [1, 16]}, cv=2, n_jobs=2, error_score="raise").fit(
        texts, labels
    )
    assert (search.best_params_, search.best_score_ > 0.9) == ({"vectorizer__dim": 16}, True)
    joblib.dump(search.best_estimator_, tmp_path / "pipeline")
    for mode in None, "r":
        assert np.array_equal(joblib.load(tmp_path / "pipeline", mode).predict(texts), search.predict(texts))


def test_given_vectors_are_shared_and_keep_their_reading(texts, tmp_path):
    model = csg.train(texts, lowercase=True, subwords=True, **QUICK)
    model.save(tmp_path / "model.safetensors")
    for given in model, model.vectors, tmp_path / "model.safetensors":
        twin = clone(Vectorizer(given, weighting="sif"))
        assert twin.vectors is given
        fitted = pickle.loads(pickle.dumps(twin.fit([])))
        assert np.array_equal(fitted.transform(["A1 B22"]), model.vectors.embed(["a1 b22"], "sif"))
    frame = twin.set_output(transform="pandas").transform(pd.Series(["a1"], index=[7]))
    assert (list(frame.index), frame.columns[-1]) == ([7], "vectorizer7")


def test_texts_that_name_files_are_texts(tmp_path):
    (path := tmp_path / "a.txt").write_text("some other words")
    with pytest.raises(ValueError, match="1 tokens read"):
        Vectorizer(min_count=1).fit([str(path)])


def test_mistakes(texts):
    with pytest.raises(NotFittedError):
        Vectorizer().transform(texts)
    with pytest.raises(TypeError, match="did you mean 'window'"):
        Vectorizer(windw=2)
    with pytest.raises(ValueError, match="dim would have no effect"):
        Vectorizer(csg.Vectors(["a"], [[1]]), dim=3).fit(texts)
    for wrong in "a text", pd.DataFrame({"text": texts}):
        with pytest.raises(TypeError, match="list or a column"):
            Vectorizer().fit(wrong)


def test_other_tools_vectors_can_be_told_how_to_read():
    vectors = csg.Vectors(["king"], [[2]])
    assert Vectorizer(vectors, lowercase=True, tokenizer="prose").fit_transform(["King,"]).tolist() == [[2]]
    assert vectors.reading is None
