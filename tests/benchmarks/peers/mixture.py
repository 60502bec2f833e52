"""scikit-learn's mixtures of five overlapping Gaussians with full covariances."""


def cases():
    import warnings

    import numpy as np
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    warnings.simplefilter("ignore", ConvergenceWarning)

    def gaussian_points(count, d):
        rng = np.random.default_rng(1)
        labels = rng.choice(5, count, p=rng.dirichlet(np.full(5, 5)))
        x = rng.normal(size=(count, d))
        for j in range(5):
            factor = rng.normal(size=(d, d)) * (0.5 / d) ** 0.5
            root = np.linalg.cholesky(factor @ factor.T + 0.5 * np.eye(d))
            x[labels == j] = x[labels == j] @ root.T + rng.normal(size=d) * 4 / (2 * d) ** 0.5
        return x

    for count, d in ((500, 2), (100000, 1), (100000, 2), (100000, 10), (20000, 30), (20000, 50),
                     (5000, 200)):
        x = gaussian_points(count, d)
        model = GaussianMixture(5, tol=0, max_iter=10, init_params="random_from_data",
                                weights_init=np.full(5, 0.2), means_init=x[:5],
                                precisions_init=np.array([np.eye(d)] * 5))
        yield f"mixture/em_steps/{count}/{d}", "scikit-learn", lambda: model.fit(x)

    # The same starts and tolerance. scikit-learn stops on the last gain, which is sooner than our
    # rule, the gain still to come.
    for tolerance, counts in (("1e-3", (1000, 20000)), ("1e-8", (1000, 5000))):
        for count in counts:
            x = gaussian_points(count, 10)
            model = GaussianMixture(5, n_init=8, tol=float(tolerance), max_iter=10000,
                                    random_state=1)
            yield f"mixture/em_restarts_{tolerance}/{count}", "scikit-learn", lambda: model.fit(x)

    model = GaussianMixture(5, random_state=1).fit(gaussian_points(1000, 10))
    for count in (100, 100000):
        x = gaussian_points(count, 10)
        yield f"mixture/log_density/{count}", "scikit-learn", lambda: model.score_samples(x)
        yield f"mixture/classify/{count}", "scikit-learn", lambda: model.predict(x)
        yield f"mixture/draw_sample/{count}", "scikit-learn", lambda: model.sample(count)
