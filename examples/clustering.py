"""Group twelve unlabelled samples, then place new ones among them."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import fewfit

# Three grades of one material, which differ only a little in each of 5,000 noisy features.
rng = np.random.default_rng(0)
grade = np.arange(162) % 3
X = np.outer(grade, rng.normal(0, 0.25, 5000)) + rng.normal(size=(162, 5000))

# Plain PCA shrinks new samples' scores, so too many of them fall into the middle group.
for pca in (PCA(1), fewfit.CorrectedPCA(1)):
    groups = make_pipeline(pca, KMeans(3, n_init=10, random_state=0)).fit(X[:12]).predict(X[12:])
    print(f"{type(pca).__name__:12}  agreement with the true grades {adjusted_rand_score(grade[12:], groups):.2f}")
