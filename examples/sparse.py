"""Find the ten features among 5,000 that carry a weak factor, from twelve samples."""

import numpy as np

import fewfit

carries_factor = np.arange(5000) % 500 == 0
world = fewfit.FactorModel(d=5000, theta=4, sigma2=0.1, eta2=4, gamma2=0.0025, tau2=1, u=carries_factor)
X, y = world.sample(12, rng=0)

sparse = fewfit.SparsePCR().fit(X, y)
dense = fewfit.CorrectedPCR(1).fit(X, y)
print("features found:", np.flatnonzero(sparse.support_))
print(f"risk {world.risk(sparse.coef_, sparse.intercept_):.2f}")
print(f"risk with all features {world.risk(dense.coef_, dense.intercept_):.2f}")
