"""scikit-learn on quantile functions at the same 256 levels. It gives no bands and fits one ridge
regression where `linear` stacks three models, so it has less to do. Its trees take the 100 given
quantiles, and are not stacked."""


def cases():
    import numpy as np
    from sklearn.decomposition import PCA
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.isotonic import IsotonicRegression
    from sklearn.linear_model import LinearRegression, RidgeCV

    edges = np.arange(51.0)
    levels = np.sin(np.pi * (np.arange(256) + 0.5) / 512) ** 2
    weights = np.diff(np.r_[0, (levels[1:] + levels[:-1]) / 2, 1])

    def histogram_pairs(count):
        rng = np.random.default_rng(1)
        center = 20 + 3 * rng.normal(size=(count, 1))
        for at in (center, center + 5 + rng.normal(size=(count, 1))):
            masses = np.exp(0.3 * rng.normal(size=(count, 50)) - (edges[:-1] - at) ** 2 / 72)
            yield np.c_[np.zeros(count), masses.cumsum(1) / masses.sum(1, keepdims=True)]

    def on_grid(cdfs):
        return np.array([np.interp(levels, cdf, edges) for cdf in cdfs])

    def ridge(x, y):
        return RidgeCV(alphas=np.logspace(-4, 4, 25)).fit(x * np.sqrt(weights), y)

    def components(curves):
        solver = "covariance_eigh" if len(curves) > len(levels) else "full"  # The faster of the two.
        return PCA(0.95, svd_solver=solver).fit_transform(curves * np.sqrt(weights))

    def leave_one_out(x, y):
        return [ridge(np.delete(x, i, 0), np.delete(y, i, 0)).predict(x[[i]] * np.sqrt(weights))
                for i in range(len(x))]

    for count in (40, 2000):
        x, y = histogram_pairs(count)
        yield f"prediction/fit_isotonic/{count}", "scikit-learn", lambda: IsotonicRegression().fit(
            on_grid(x).ravel(), on_grid(y).ravel(), np.tile(weights, count))
        yield f"prediction/fit_linear/{count}", "scikit-learn", lambda: ridge(on_grid(x), on_grid(y))
        yield f"prediction/fit_tangent/{count}", "scikit-learn", lambda: LinearRegression().fit(
            components(on_grid(x)), components(on_grid(y)))
        yield f"prediction/principal_components/{count}", "scikit-learn", lambda: components(on_grid(x))
    for count in (20, 100):
        x, y = histogram_pairs(count)
        yield f"prediction/validate_linear/{count}", "scikit-learn", lambda: leave_one_out(
            on_grid(x), on_grid(y))
    for count in (200, 20000):
        rng = np.random.default_rng(1)
        x, noise = rng.normal(size=(count, 9)), rng.normal(size=(3, count, 1))
        center = x[:, [0]] * x[:, [1]] + x[:, [2]] + 0.5 * noise[0]
        spread = np.exp(0.3 * x[:, [3]] + 0.2 * noise[1])
        y = center + 4 * spread * ((np.arange(100) + 0.5) / 100) ** np.exp(0.3 * noise[2])
        yield f"prediction/fit_trees/{count}", "scikit-learn", lambda: ExtraTreesRegressor(
            100, min_samples_leaf=2).fit(x, y)
