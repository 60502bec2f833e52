"""POT's sliced Wasserstein distance."""


def cases():
    import numpy as np
    import ot

    rng = np.random.default_rng(1)
    for dimension, count in ((2, 200), (10, 20000)):
        x, y = rng.normal(size=(2, count, dimension))
        yield (f"multivariate/sliced/{dimension}/{count}", "POT",
               lambda: ot.sliced_wasserstein_distance(x, y, n_projections=100, seed=1))
