"""POT's transport solvers and barycentres, SciPy's assignment, entropy and quadrature, and lapjv."""
import itertools
import math


def cases():
    import numpy as np
    import ot
    from scipy import integrate, optimize, stats

    rng = np.random.default_rng(1)

    def cube(n, d=2):
        return rng.random((n, d))

    def shifted(n, d=2):
        return rng.normal(1, 1, (n, d))

    def clustered(n, d):
        return 5 * shifted(8, d)[rng.integers(8, size=n)] + rng.normal(0, 0.3, (n, d))

    def heavy_tailed(n, d):
        return rng.standard_cauchy((n, d))

    def masses(n):
        a = rng.random(n) + 0.1
        return a / a.sum()

    def spots_on(side, count):
        pixels = np.array(list(itertools.product(np.linspace(0, 1, side), repeat=2)))
        places = np.c_[np.linspace(0.2, 0.7, count), np.linspace(0.6, 0.4, count)]
        spots = np.exp(-30 * ot.dist(pixels, places)) + 0.01
        return spots / spots.sum(0), pixels

    def images(side, count):
        spots, pixels = spots_on(side, count)
        return spots, ot.dist(pixels)

    def exact(a, b, cost):
        return ot.emd2(a, b, cost, numItermax=10**9)

    def distance(x, y):
        return np.sqrt(exact(ot.unif(len(x)), ot.unif(len(y)), ot.dist(x, y)))

    for name, first, second, d, ratio, sizes in (
            ("cube", cube, cube, 2, 1, (200, 2000)),
            ("shifted", cube, shifted, 2, 1, (200, 2000)),
            ("10d", cube, shifted, 10, 1, (200, 2000)),
            ("clustered", clustered, clustered, 2, 1, (200, 2000)),
            ("heavy_tailed", heavy_tailed, heavy_tailed, 2, 1, (200, 2000)),
            ("1_to_100", cube, shifted, 2, 100, (10, 100))):
        for n in sizes:
            problem = masses(n), masses(ratio * n), ot.dist(first(n, d), second(ratio * n, d))
            yield f"transport/exact_{name}/{n}", "POT", lambda: exact(*problem)
    for side in (16, 40):
        spots, cost = images(side, 2)
        a, b = spots.T.copy()
        yield f"transport/exact_images/{side}", "POT", lambda: exact(a, b, cost)
    for n in (10, 40):
        problems = [(masses(n), masses(n), ot.dist(cube(n), cube(n))) for _ in range(1000)]
        yield f"transport/exact_thousand/{n}", "POT", lambda: [exact(*p) for p in problems]
    for n in (100, 1000):
        cost = ot.dist(shifted(n), cube(n))
        yield f"transport/assignment/{n}", "SciPy", lambda: optimize.linear_sum_assignment(cost)
        yield f"transport/assignment/{n}", "POT", lambda: exact(ot.unif(n), ot.unif(n), cost)
        x, y = shifted(n), shifted(n)
        yield (f"transport/cloud_map/{n}", "POT",
               lambda: n * ot.emd([], [], ot.dist(x, y), numItermax=10**9) @ y)
    for n in (30, 100):
        cost = cube(n, n)
        yield (f"transport/assignment_random/{n}", "SciPy",
               lambda: optimize.linear_sum_assignment(cost))
    for n in (100, 2000):
        x, y = shifted(n), shifted(n)
        yield f"transport/cloud_distance/{n}", "POT", lambda: distance(x, y)
    for n in (5, 30):
        first, second = ([shifted(30) for _ in range(n)] for _ in range(2))
        yield f"transport/nested/{n}", "POT", lambda: exact(
            [], [], np.array([[distance(x, y)**2 for y in second] for x in first]))
    for n in (10, 100):
        clouds = [shifted(n) for _ in range(20)]
        yield (f"transport/all_pairs/{n}", "POT",
               lambda: [distance(*pair) for pair in itertools.combinations(clouds, 2)])
    for regularization, n in itertools.product((0.1, 0.003), (100, 1000)):
        problem = masses(n), masses(n), ot.dist(cube(n), cube(n))
        yield (f"transport/sinkhorn_{regularization}/{n}", "POT",
               lambda: ot.sinkhorn2(*problem, regularization, numItermax=10**5))
    for n in (20, 200):
        problem = masses(n), masses(25 * n), ot.dist(cube(n), cube(25 * n))
        yield f"transport/sinkhorn_wide/{n}", "POT", lambda: ot.sinkhorn2(*problem, 1)
    for n in (1000, 6000):
        x, y = cube(n), cube(n)
        yield (f"transport/sinkhorn_unstored/{n}", "POT",
               lambda: ot.bregman.empirical_sinkhorn2(x, y, 0.1))
    for n in (100, 1000):
        x, y = cube(n), cube(n)
        yield (f"transport/sinkhorn_divergence/{n}", "POT",
               lambda: ot.bregman.empirical_sinkhorn_divergence(x, y, 0.05))
    for n in (30, 300):
        *clouds, start = (shifted(n) for _ in range(6))
        yield (f"transport/free_barycenter/{n}", "POT",
               lambda: ot.lp.free_support_barycenter(clouds, [ot.unif(n)] * 5, start))
    for side in (5, 10):
        spots, cost = images(side, 4)
        yield (f"transport/fixed_barycenter/{side}", "POT",
               lambda: ot.lp.barycenter(spots, cost, np.full(4, 0.25)))
    for side in (10, 32):
        spots, cost = images(side, 4)
        yield (f"transport/entropic_barycenter/{side}", "POT",
               lambda: ot.bregman.barycenter(spots, cost, 0.004, stopThr=1e-9, numItermax=10**5))
    for side in (64, 128):
        stack = spots_on(side, 4)[0].T.reshape(4, side, side).copy()
        yield (f"transport/image_barycenter/{side}", "POT",
               lambda: ot.bregman.convolutional_barycenter2d(stack, 0.004, stopThr=1e-9))

    def gaussians(d):
        x = rng.normal(size=(3, 2 * d, d))
        return x[:, 0], x.transpose(0, 2, 1) @ x

    for d in (5, 300):
        means, covariances = gaussians(d)
        laws = *means[:2], *covariances[:2]
        yield (f"transport/gaussian_distance/{d}", "POT",
               lambda: ot.gaussian.bures_wasserstein_distance(*laws))
        yield (f"transport/gaussian_map/{d}", "POT",
               lambda: ot.gaussian.bures_wasserstein_mapping(*laws))
    for d in (5, 100):
        laws = gaussians(d)
        yield (f"transport/gaussian_barycenter/{d}", "POT",
               lambda: ot.gaussian.bures_wasserstein_barycenter(*laws))
    for n, (name, change) in itertools.product((100, 1000000), (("", 5), ("_close", 1e-3))):
        p = masses(n)
        q = p * (1 + change * (rng.random(n) + 0.1))
        yield f"transport/kullback_leibler{name}/{n}", "SciPy", lambda: stats.entropy(p, q)

    def integral(term, pieces):
        def integrand(x):
            return term(math.exp(-abs(x)) / 2, 1 / (math.pi * (1 + x * x)))

        ends = [-np.inf, *range(1 - pieces // 2, pieces // 2), np.inf]
        return sum(integrate.quad(integrand, a, b)[0] for a, b in zip(ends, ends[1:]))

    terms = {"total_variation": lambda p, q: abs(p - q) / 2,
             "hellinger": lambda p, q: (p**0.5 - q**0.5)**2 / 2,
             "kullback_leibler": lambda p, q: p and p * math.log(p / q)}
    for name, pieces in itertools.product(terms, (2, 200)):
        yield (f"transport/{name}_of_densities/{pieces}", "SciPy",
               lambda: integral(terms[name], pieces))

    # Last, so that the other peers run where this one is not installed.
    import lap

    for n in (100, 1000):
        cost = ot.dist(shifted(n), cube(n))
        yield f"transport/assignment/{n}", "lapjv", lambda: lap.lapjv(cost)
    for n in (30, 100):
        cost = cube(n, n)
        yield f"transport/assignment_random/{n}", "lapjv", lambda: lap.lapjv(cost)
