"""NumPy and SciPy on the parts of the regression that they can express."""


def moments(np, x, y, degree):
    """The same Chebyshev moments as the summary pass, in blocks that stay in the cache."""
    sums = np.zeros((2, 2 * degree + 1))
    for t, response in zip(np.array_split(2 * x - 1, len(x) // 10000), np.array_split(y, len(x) // 10000)):
        older, newer, twice = np.ones_like(t), t, 2 * t
        for j in range(2 * degree + 1):
            sums[0, j] += older.sum()
            if j <= degree:
                sums[1, j] += older @ response
            older, newer = newer, twice * newer - older
    return sums


def cases():
    import numpy as np
    from scipy import interpolate, optimize, special

    def design(x, degree):
        k = np.arange(1, degree + 1)
        return np.c_[np.ones(len(x)), special.betainc(k, degree - k + 1, x[:, None]), np.zeros(len(x))]

    knots = np.r_[0, 0, 0, np.linspace(0, 1, 49), 1, 1, 1]
    for points in (100, 10000):
        x = np.linspace(0, 1, points)
        yield f"regression/bernstein/{points}", "SciPy betainc", lambda: design(x, 50)
        yield f"regression/ispline/{points}", "SciPy BSpline", lambda: interpolate.BSpline(
            knots, np.tri(51), 3)(x)

    rng = np.random.default_rng(1)
    for points in (20000, 2000000):
        x, y = rng.random((2, points))
        yield f"regression/summary/{points}", "NumPy", lambda: moments(np, x, y, 50)

    grid = design(np.linspace(0, 1, 201), 50)
    for draws in (4000, 40000):
        theta = rng.dirichlet(np.ones(52), draws)
        yield f"regression/bands/{draws}", "NumPy, pointwise only", lambda: np.quantile(
            grid @ theta.T, [0.025, 0.975], axis=1)

    for degree in (50, 500):
        x = np.linspace(0, 1, 2 * degree + 1)
        y = x + x * (1 - x) / 2 + 0.001 * rng.normal(size=len(x))
        rows, target = np.r_[design(x, degree), np.full((1, degree + 2), 1e4)], np.r_[y, 1e4]
        yield f"regression/least_squares/{degree}", "SciPy nnls", lambda: optimize.nnls(
            rows, target, maxiter=100 * degree)
