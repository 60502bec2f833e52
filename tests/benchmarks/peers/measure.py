"""POT's distance on the line, and SciPy's histogram law and isotonic regression."""


def cases():
    import numpy as np
    import ot
    from scipy import optimize, stats

    rng = np.random.default_rng(1)
    for size in (100, 1000000):
        x, y = rng.gamma(2, size=size), rng.gamma(5, size=size * 7 // 10)
        a, b = (w / w.sum() for w in (rng.gamma(3, size=len(x)), rng.gamma(4, size=len(y))))
        yield f"measure/distance/{size}", "POT", lambda: ot.emd2_1d(x, y, dense=False)
        yield f"measure/weighted_distance/{size}", "POT", lambda: ot.emd2_1d(x, y, a, b, dense=False)
        yield f"measure/weighted_distance/{size}", "POT", lambda: ot.wasserstein_1d(x, y, a, b, p=2)

        edges, masses, levels = np.linspace(0, 1, 101), rng.gamma(3, size=100), rng.random(size)
        yield f"measure/quantiles/{size}", "SciPy", lambda: stats.rv_histogram(
            (masses, edges), density=False).ppf(levels)
        yield f"measure/quantiles/{size}", "NumPy interp", lambda: np.interp(
            levels, np.r_[0, masses.cumsum() / masses.sum()], edges)

        ramp = np.linspace(0, 10, size) + rng.normal(size=size)
        yield f"measure/isotonic/{size}", "SciPy", lambda: optimize.isotonic_regression(ramp, weights=a)
