"""Classify and search a CSV file with the columns text and label: python documents.py TABLE QUERY

It needs the extra csg[sklearn], and pandas.
"""

import sys

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import csg
from csg.compat.sklearn import Vectorizer

path, query = sys.argv[1:]
table = pd.read_csv(path, dtype=str, keep_default_na=False)
training, held_out = train_test_split(table, random_state=0)

vectorizer = Vectorizer(lowercase=True, weighting="sif")
classifier = make_pipeline(vectorizer, StandardScaler(), LogisticRegression(max_iter=1000))
classifier.fit(training["text"], training["label"])
print(f"held-out accuracy\t{classifier.score(held_out['text'], held_out['label']):.3f}")

# Documents can be searched as words are, with their row numbers for keys.
documents = csg.Vectors(range(len(table)), vectorizer.transform(table["text"]))
for row, cosine in documents.most_similar(vectorizer.transform([query])[0], topn=3):
    print(f"{' '.join(table['text'][row].split())[:80]}\t{cosine:.3f}")
