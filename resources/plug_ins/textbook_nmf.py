import numpy as np

import workbench


@workbench.factors_method
def textbook_nmf(v, components=8, iterations=50, seed=0):
    """Textbook NMF.

    Lee and Seung's multiplicative updates for the Kullback-Leibler divergence.
    """
    random = np.random.default_rng(seed)
    w = random.uniform(0.1, 1, (v.shape[0], components))
    h = random.uniform(0.1, 1, (components, v.shape[1]))
    v, costs = v + 1e-9, []
    for done in range(iterations):
        h *= w.T @ (v / (w @ h)) / w.sum(axis=0)[:, None]
        w *= (v / (w @ h)) @ h.T / h.sum(axis=1)
        costs.append(np.sum(v * np.log(v / (w @ h)) - v + w @ h))
        yield (done + 1) / iterations, w, h, costs  # for the progress bar and the viewers
    return w, h, costs
