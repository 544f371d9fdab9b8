"""The baseline: an SVM with a radial kernel on tf-idf and the non-verbal features."""

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import SVC

from worldchat.roles.counting import squared_norms
from worldchat.roles.paper.similarities import Vectors, products

COST, GAMMA = 1.0, 0.01


def svm_labels(training: Vectors, labels: np.ndarray, queries: Vectors) -> np.ndarray:
    if labels.min() == labels.max():
        return np.full(len(queries), labels[0])
    # A column of zeros, since the transformer refuses a vocabulary without words.
    terms = [hstack([side.terms, csr_array((len(side), 1))], "csr") for side in (training, queries)]
    tf_idf = TfidfTransformer().fit(terms[0])
    known, asked = (
        csr_array(hstack([tf_idf.transform(own), csr_array(side.nonverbal)], "csr"))
        for own, side in zip(terms, (training, queries), strict=True)
    )
    # libsvm takes several times longer to work the kernel out from sparse rows.
    machine = SVC(C=COST, kernel="precomputed").fit(_kernel(known, known), labels)
    return machine.predict(_kernel(asked, known))


def _kernel(queries: csr_array, targets: csr_array) -> np.ndarray:
    kernel = np.empty((queries.shape[0], targets.shape[0]))
    own, other = squared_norms(queries), squared_norms(targets)
    for rows, product in products(queries, targets):
        product -= other / 2
        product -= own[rows, None] / 2
        product *= 2 * GAMMA
        np.exp(product, out=kernel[rows])
    return kernel
