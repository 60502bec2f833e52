"""POT estimates a coupling and a linear map between the scores jointly too, but from one start where
we follow sixteen."""


def cases():
    import numpy as np
    import ot
    from sklearn.decomposition import PCA

    rng = np.random.default_rng(1)
    grid = np.linspace(-5, 5, 40)
    roots = np.sqrt(np.gradient(grid) * np.r_[0.5, np.ones(38), 0.5])

    def sinusoids(count, centers, half_width, frequency, amplitude):
        def normal(mean, deviation):
            return rng.normal(mean, deviation, (count, 1))

        level = rng.choice(centers, (count, 1)) + rng.uniform(-half_width, half_width, (count, 1))
        return normal(*amplitude) * np.sin(normal(*frequency) * grid + normal(1, 0.5)) + level

    def source(count):
        return sinusoids(count, [-0.5, 0.5], 0.2, (0.5, 0.2), (0.5, 0.2))

    def scores(curves):
        solver = "covariance_eigh" if len(curves) > len(grid) else "full"
        return PCA(1 - 1e-8, svd_solver=solver).fit_transform(curves * roots)

    def fit(x, y):
        pooled = scores(np.r_[x, y])
        return ot.mapping.joint_OT_mapping_linear(pooled[:len(x)], pooled[len(x):], eta=0.1)

    def least_squares(design, weights, values):
        return np.linalg.pinv(design * weights[:, None]) * weights @ values.T

    def fourier(curves):
        angle = 2 * np.pi * np.outer((grid + 5) / 10, np.arange(1, 8))
        return least_squares(np.c_[np.ones(40), np.sin(angle), np.cos(angle)], roots, curves)

    def one_by_one(curves):
        parts = (slice(i % 2, i % 2 + 39) for i in range(len(curves)))
        return [np.polynomial.legendre.legfit(grid[part] / 5, curve[part], 14, w=roots[part])
                for part, curve in zip(parts, curves)]

    for count in (12, 200):
        x, y = source(count), sinusoids(count, [-1, 2], 0.3, (1, 1), (0.4, 0.3))
        yield f"functional/fixed_penalty/{count}", "POT", lambda: fit(x, y)
    for count in (100, 100_000):
        x = source(count)
        yield f"functional/principal_basis/{count}", "scikit-learn", lambda: scores(x)
        yield f"functional/fourier_coefficients/{count}", "NumPy", lambda: fourier(x)
    for count in (100, 5000):
        x = source(count)
        yield f"functional/own_design_points/{count}", "NumPy", lambda: one_by_one(x)
