"""SciPy's assignment for ranks, and POT for transport dependency. Cost matrices are not timed."""


def cases():
    import numpy as np
    import ot
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist
    from scipy.stats import qmc, rankdata

    rng = np.random.default_rng(1)

    for n in (200, 100000):
        yield (f"dependence/halton_points/{n}", "SciPy",
               lambda: qmc.Halton(5, scramble=False).random(n + 1))
    for n in (200, 1000000):
        x = rng.normal(size=n)
        yield f"dependence/ranks_1d/{n}", "SciPy", lambda: rankdata(x, method="ordinal") / n

    for dimension in (2, 10):
        for n in (200, 2000):
            halton = qmc.Halton(dimension, scramble=False).random(n + 1)[1:]
            cost = cdist(rng.normal(size=(n, dimension)), halton, "sqeuclidean")
            name = f"dependence/ranks_{dimension}d/{n}"
            yield name, "SciPy", lambda: linear_sum_assignment(cost)
            yield name, "POT", lambda: ot.emd([], [], cost, numItermax=10**9)

    def distances(n):
        x = rng.normal(size=(n, 1))
        y = 0.6 * x + 0.8 * rng.normal(size=(n, 1))
        a, b = cdist(x, x), cdist(y, y)
        return a * b.mean() / a.mean(), b

    for n in (50, 150):
        a, b = distances(n)
        cost = (a[:, :, None] + b[:, None, :]).reshape(n, -1)
        yield f"dependence/exact_dependency/{n}", "POT", lambda: ot.emd2(
            [], [], cost, numItermax=10**9)

    for n in (200, 2000):
        a, b = distances(n)
        cost = np.ascontiguousarray(a + b[:, rng.permutation(n)])
        yield f"dependence/one_copy_dependency/{n}", "POT", lambda: ot.emd2(
            [], [], cost, numItermax=10**9)

    for n in (30, 200):
        a, b = distances(n)
        orders = [(rng.permutation(n), rng.permutation(n)) for _ in range(100)]
        costs = [a + b[np.ix_(*pair)] for pair in orders]
        yield f"dependence/dependency_test/{n}", "POT", lambda: [ot.emd2([], [], c) for c in costs]
