"""Learn from nine samples of 5,000 noisy features, with and without the bias correction."""

import fewfit

world = fewfit.FactorModel(d=5000, theta=4, sigma2=0.1, eta2=4, gamma2=0.25, tau2=1)
X, y = world.sample(9, rng=0)

for estimator in (fewfit.PCR(1, fit_intercept=False), fewfit.CorrectedPCR(1, fit_intercept=False)):
    print(f"{type(estimator).__name__:12}  risk {world.risk(estimator.fit(X, y).coef_):.3f}")

print(f"the best possible risk is {world.bayes_risk:.3f}")
print(f"with endless features and exact labels, plain PCR would still average {world.one_shot_limit(9, 'pcr'):.3f}")
print(f"corrected, an average risk of 0.25 needs {world.samples_needed(0.25)} samples")
