"""The map's layout beside scikit-learn's t-SNE, on the same LSI vectors of 3,000 documents from 20 Newsgroups."""

import numpy as np
from harness import arguments, best_time, print_table, read_jsonl
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import TSNE, trustworthiness
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import textlode as tl
from textlode.cluster.layout import plane_layout

DOCUMENTS, NEIGHBOURS = 3000, 10


def main():
    docs = read_jsonl(arguments(__doc__, "data").data / "20newsgroups" / "train.jsonl.gz")
    docs = [docs[row] for row in np.random.default_rng(0).choice(len(docs), DOCUMENTS, replace=False)]
    labels, weights = (
        np.array([doc["labels"][0] for doc in docs]),
        tl.Vectorizer("sublinear", stop_words=True, min_df=3),
    )
    vectors = normalize(TruncatedSVD(50, random_state=0).fit_transform(weights.fit_transform(docs)))
    plane_layout(vectors[:50])
    rows = []
    for name, layout in {"textlode": plane_layout, "t-SNE": TSNE(random_state=0, n_jobs=-1).fit_transform}.items():
        seconds, points = best_time(lambda layout=layout: layout(vectors), 1)
        near = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points).kneighbors(return_distance=False)
        trust = trustworthiness(vectors, points, n_neighbors=NEIGHBOURS)
        rows.append([name, seconds, float(trust), float((labels[near] == labels[:, None]).mean())])
    print_table(["layout", "seconds", "trustworthiness", "neighbours in the same group"], rows)


if __name__ == "__main__":
    main()
