"""The numbers of `rmtfeat analyze --features`, with NumPy, SciPy and scikit-learn.

    python bench/analysis_peer.py FEATURES.npz

It prints JSON. It works at rmtfeat's sizes and by the same formulas, but shares no code or random numbers with it.
It expects classes of equal size, over 1,536 dimensions and a spectrum with spikes, as a network's features have.
It draws no page and forecasts no learning curve.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize
from scipy.sparse.linalg import eigsh
from sklearn import metrics
from sklearn.cluster import KMeans

Array = np.ndarray
Profile = Callable[[Array], Array]
HELD_OUT, HEAD, ZS = 512, 84, np.logspace(-1, 1, 5)
OF_DISTANCES: dict[str, Profile] = {
    "gaussian": lambda t: np.exp(-t / 2),
    "gaussian:0.7": lambda t: np.exp(-t / 0.98),
    "gaussian:2": lambda t: np.exp(-t / 8),
    "laplacian": lambda t: np.exp(-np.sqrt(t)),
    "matern": lambda t: (1 + np.sqrt(3 * t)) * np.exp(-np.sqrt(3 * t)),
}
OF_PRODUCTS: dict[str, Profile] = {
    "polynomial": lambda t: (1 + t) ** 2 * (1 + t),
    "sigmoid": np.tanh,
    "linear": np.copy,
}
KERNELS = OF_DISTANCES | OF_PRODUCTS
rng = np.random.default_rng(0)


def centre(k: Array) -> Array:
    means = k.mean(0)
    k -= means
    k -= (means - means.mean())[:, None]
    return k


def distances(gram: Array) -> Array:
    norms = gram.diagonal()
    return np.abs(norms[:, None] + norms - 2 * gram)


def centred_kernel(name: str, gram: Array) -> Array:
    return centre(KERNELS[name](distances(gram) if name in OF_DISTANCES else gram))


def top(a: Array, count: int) -> tuple[Array, Array]:
    values, vectors = eigsh(a, count, which="LA", tol=1e-7, v0=rng.normal(size=len(a)))
    return values[::-1], vectors[:, ::-1]


def accuracy(labels: Array, clusters: Array) -> float:
    table = metrics.cluster.contingency_matrix(labels, clusters)
    return float(table[optimize.linear_sum_assignment(table, maximize=True)].sum() / len(labels))


def kmeans(vectors: Array, k: int) -> KMeans:
    return KMeans(k, n_init=10, random_state=0).fit(vectors[:, : k - 1])


def probe(x: Array, y: Array, k: int) -> dict:
    """Ridge regression, cross-validated on small balanced folds by the block formula."""
    values, vectors = linalg.eigh(x.T @ x, driver="evd")
    z, targets = x @ vectors, np.eye(k)[y] - 1 / k
    folds = np.stack([rng.permutation(np.flatnonzero(y == a)) for a in range(k)], 1)
    moments, blocks, truth = z.T @ targets, z[folds], targets[folds]
    scores = []
    for penalty in values.sum() / len(x) * 2.0 ** np.arange(-2, 5):
        shrunk = blocks / (values + penalty)
        hat = shrunk @ blocks.transpose(0, 2, 1) + 1 / len(x)
        scores.append(truth - np.linalg.solve(np.eye(k) - hat, truth - shrunk @ moments))
    best = max(scores, key=lambda s: np.sum(s * truth) / np.linalg.norm(s))
    return {"accuracy": np.mean(best.argmax(2) == y[folds])}


def cluster_all(x: Array, y: Array, k: int) -> dict:
    values, vectors = top(centred_kernel("gaussian", x @ x.T / x.shape[1]), k + 10)
    start, weighted = kmeans(vectors, k).labels_, vectors * np.sqrt(1 - values[-1] / values)
    found = KMeans(k, init=np.array([weighted[start == c].mean(0) for c in range(k)])).fit_predict(weighted)
    nmi, ari = metrics.normalized_mutual_info_score(y, found), metrics.adjusted_rand_score(y, found)
    return {"accuracy": accuracy(y, found), "nmi": nmi, "ari": ari}


@dataclass
class Bulk:
    """The fixed point for δ on each class's variances along the pooled axes, for a third of the samples."""

    variances: Array  # classes × axes
    ratio: float  # n_a/p
    p: int

    def weights(self, delta: Array) -> Array:
        return self.ratio / (1 + 2 / 3 * delta)

    def traces(self, delta: Array, z: complex) -> Array:
        return self.variances @ (1 / (self.weights(delta) @ self.variances + z)) / self.p

    def solve(self, z: complex, delta: Array, correction: Array | float = 1.0) -> Array:
        """Newton's method. It returns NaN where a real z is inside the bulk."""
        for _ in range(40):
            w, gain = self.weights(delta), (1 + delta) / (1 + 2 / 3 * delta)
            r = 1 / (w @ self.variances + z)
            g = correction * (self.variances @ r) / self.p
            coupling = (self.variances * r * r) @ self.variances.T * (w * w * 2 / 3 / self.ratio / self.p)
            jacobian = (gain * correction)[:, None] * coupling + np.diag(g / 3 / (1 + 2 / 3 * delta) ** 2)
            step = np.linalg.solve(np.eye(len(g)) - jacobian, g * gain - delta)
            delta = delta + step
            if isinstance(z, float) and z < 0 and (r.max() > 0 or delta.min() <= -1):
                break
            if np.abs(step).max() < 1e-7:
                return delta
        return np.nan * delta

    def density(self, highest: float) -> list[float]:
        delta, curve = np.zeros(len(self.variances), complex), []
        for x in np.geomspace(highest, 1e-3, 600):
            solved = self.solve(-x * (1 + 0.01j), delta)
            delta = delta if np.isnan(solved[0]) else solved
            curve.append(-np.mean(1 / (1 + delta)).imag / np.pi / x)
        return curve


class Moments:
    """Class moments from three parts of the data, with the samples as classes × N_a × p."""

    def __init__(self, samples: Array) -> None:
        self.k, self.size, self.p = samples.shape
        self.samples, self.labels = samples, np.repeat(range(self.k), self.size)
        flat = samples.reshape(-1, self.p)
        self.gram = flat @ flat.T
        values, vectors = linalg.eigh(self.gram, driver="evd")
        values, vectors = np.abs(values[::-1]), vectors[:, ::-1]
        self.scores = (vectors * np.sqrt(values)).reshape(self.k, self.size, -1)
        self.axes = flat.T @ (vectors[:, :192] / np.sqrt(values[:192]))
        self.ratio = self.size / 3 / self.p
        blocks = self.gram.reshape(self.k, self.size, self.k, self.size)
        squares = blocks**2
        squares.reshape(self.gram.shape)[np.diag_indices(len(flat))] = 0
        self.products = squares.mean((1, 3)) / self.p  # tr(C_a C_b)/p
        cross = blocks.mean(3)
        self.between = cross.mean(1)  # the products of the means,
        cross -= self.between[:, None]
        self.cross = cross.reshape(-1, self.k) / np.sqrt(self.size - 1)  # of the means with the centred samples,
        within = blocks - blocks.mean(1, keepdims=True) - cross[..., None]
        self.within = within.reshape(self.gram.shape) / (self.size - 1)  # and of those with each other

    def resolvents(self) -> tuple[list[Array], list[Array]]:
        """Exact δ and Ω by Woodbury's identity, with the diagonal problem as a guide."""
        guide = Bulk(self.scores.var(1, ddof=1), self.ratio - 1 / self.p, self.p)
        delta, correction, deltas, omegas = np.zeros(self.k), np.ones(self.k), [], []
        for z in ZS[::-1]:
            delta = guide.solve(z, delta + 1 / z, correction)
            for _ in range(20):
                w, last = guide.weights(delta)[self.labels], delta
                factor = linalg.cholesky((self.within + np.diag(z / w)).T, overwrite_a=True, check_finite=False)
                inverse = linalg.lapack.dtrtri(factor, overwrite_c=True)[0]
                traces = np.bincount(self.labels, (1 - z / w * np.einsum("ij,ij->i", inverse, inverse)) / w) / self.p
                correction = traces / guide.traces(delta, z)
                delta = guide.solve(z, delta, correction)
                if np.allclose(delta, last, rtol=3e-3):
                    break
            white, d = inverse.T @ self.cross, np.diag(1 / (1 + delta))
            forms = (self.between - white.T @ white) / z - np.diag(self.p * delta / self.size)
            deltas.append(delta)
            omegas.append(-d @ forms @ np.linalg.inv(np.eye(self.k) + self.ratio * d @ forms) @ d)
        return deltas[::-1], omegas[::-1]

    def spikes(self, head: Array, scale: float) -> tuple[Array, Callable[[], Array]]:
        """Returns the spikes of features whose leading coordinates are head, and a way to draw their eigenvectors."""
        count, n, zero = self.k + 10, self.size // 3, np.zeros(self.k)
        bulk = Bulk(scale * self.scores[:, :, count:].var(1), self.ratio, self.p)
        vectors = np.linalg.eigh(np.tensordot(head, head, ((0, 1), (0, 1))))[1][:, : -count - 1 : -1]
        projected, values, gains, noises = head @ vectors, [], [], []
        for along in np.mean(projected**2, 1).T:
            x = self.ratio * along.sum()
            for _ in range(20):
                delta, ahead = bulk.solve(-x, zero), bulk.solve(-1.001 * x, zero)
                if np.isnan(delta[0] + ahead[0]):
                    x *= 1.2
                    continue
                w = bulk.weights(delta)
                slope = (bulk.weights(ahead) - w) / (0.001 * x)
                step = (w @ along - x) / (1 - slope @ along)
                x += step
                if abs(step) < 1e-5 * x:
                    gain = w / n * np.sqrt(self.p / x / (1 - slope @ along))
                    values.append(x)
                    gains.append(gain)
                    noises.append(max(1 - n * gain**2 @ along, 0) * slope / slope.sum() / n)
                    break
            else:
                break

        def draw() -> Array:
            rows = projected[:, rng.permutation(self.size)[:n], : len(values)] * np.transpose(gains)[:, None]
            rows += np.sqrt(np.transpose(noises))[:, None] * rng.normal(size=rows.shape)
            rows = rows.reshape(-1, len(values)) * np.sqrt(values)
            return np.linalg.svd(rows - rows.mean(0), full_matrices=False)[0]

        return np.array(values), draw

    def twin(self) -> Array:
        """Mixes each class's samples by a random rotation, which makes them Gaussian with the same moments."""
        noise = rng.normal(size=(self.k, self.size, self.size // 3))
        mixing = np.linalg.qr(noise - noise.mean(1, keepdims=True))[0].transpose(0, 2, 1)
        mixing += (np.sqrt(2 / 3) - 1) * mixing.mean(1, keepdims=True) + 1 / self.size  # rows orthonormal, of sum 1
        return (mixing @ self.samples).reshape(-1, self.p)


def observe(gram: Array, y: Array, p: int) -> dict:
    """The eigenvalues, alignments, δ, Ω and per-sample δ of one sample."""
    values, vectors = np.linalg.eigh(gram)
    indicator, n = np.eye(y.max() + 1)[y], np.sum(y == 0)
    sums = indicator.T @ vectors
    seen: dict[str, list] = {"delta": [], "omega": [], "own": []}
    for z in ZS:
        q = z / (values + z)
        qj, blocks = vectors @ (sums * q).T, sums * q @ sums.T
        diagonal = vectors**2 @ q - np.sum(qj @ np.linalg.inv(blocks) * qj, 1)
        delta = (n - 1) / np.bincount(y, diagonal) - 1
        seen["delta"].append(delta)
        seen["omega"].append((blocks - np.diag(n / (1 + delta))) * p / n**2)
        seen["own"].append(np.log((1 - 1 / n) / diagonal - 1).reshape(-1, n).std(1).mean())
    return seen | {"values": values[::-1], "alignments": np.sum(sums**2, 0)[::-1] / n}


def try_kernel(name: str, m: Moments, gram: Array, y: Array) -> dict:
    """Predicts one kernel's accuracy from its Taylor expansion, then measures both."""
    f, of_distances, chosen = KERNELS[name], name in OF_DISTANCES, name == "gaussian"
    at = np.array([-1e-3, 0, 1e-3]) + (2 if of_distances else 0)
    first, second = np.gradient(f(at), at)[1], max(np.diff(f(at), 2)[0] / 1e-6, 0)
    slope, square = (-2 * first, 2 * second) if of_distances else (first, second / 2)
    values, vectors = np.linalg.eigh(centre(m.products.copy()))
    shapes = np.repeat((vectors * np.sqrt(square * values.clip(0)))[:, None], m.size, 1)
    head = np.concatenate([np.sqrt(slope) * m.scores[:, :, :HEAD], shapes], 2)
    linear = slope * gram + square * m.products[np.ix_(y, y)] / m.p
    if of_distances:
        t = 1 + m.gram.diagonal().reshape(m.k, m.size, 1) / m.p  # each sample's mean distance to the others
        gain, offset = (f(t + 1e-4) - f(t)) / 1e-4 / first, (f(t) - f(at)[1]) / first
        head = np.concatenate([gain * head, np.sqrt(second * m.p) * offset], 2)
        linear += second * np.outer(gram.diagonal(), gram.diagonal())
    linear[np.diag_indices(len(y))] += f(np.array(0.0 if of_distances else 1.0)) - f(at)[1] - slope
    draw = m.spikes(head - head.mean((0, 1)), slope)[1]
    kernel = centred_kernel(name, gram)
    values, vectors = top(kernel, m.k + 10 if chosen else m.k - 1)
    error = 0 if name == "linear" else eigsh(centre(linear) - kernel, 1, tol=1e-7, return_eigenvectors=False)[0]
    return {
        "predicted": np.mean([accuracy(y, kmeans(draw(), m.k).labels_) for _ in range(8 if chosen else 3)]),
        "observed": accuracy(y, kmeans(vectors, m.k).labels_),
        "error": abs(error) / values[0],
    }


def tail_ratios(gram: Array, axes: Array, k: int) -> list[float]:
    """(E|t|)²/E t², which gives the tail exponent, of norms, pair distances and projections."""
    n = len(gram) // k
    blocks = [gram[a * n : (a + 1) * n, a * n : (a + 1) * n] for a in range(k)]
    norms = np.sqrt([centre(block.copy()).diagonal() for block in blocks])
    pairs = np.sqrt([distances(block).diagonal(1) for block in blocks])
    deviations = [t - t.mean(1, keepdims=True) for t in (norms, pairs, axes[:, :8].reshape(k, n, 8))]
    return [np.mean(np.abs(t)) ** 2 / np.mean(t**2) for t in deviations]


def rotation(held: Array, others: Array, first: bool) -> dict:
    k, n, p = held.shape
    m, x, y = Moments(others), held.reshape(-1, p), np.repeat(range(k), n)
    gram, twins = x @ x.T / p, [m.twin() for _ in range(3)]
    twin_grams = [twin @ twin.T / p for twin in twins]
    twin_clusters = [kmeans(top(centred_kernel("gaussian", g), k - 1)[1], k).labels_ for g in twin_grams]
    delta, omega = m.resolvents()
    result: dict = {
        "delta": delta,
        "omega": omega,
        "spikes": m.spikes(m.scores[:, :, :HEAD], 1)[0],
        "seen": observe(gram, y, p),
        "twin": observe(twin_grams[0], y, p),
        "tails": [tail_ratios(gram, x @ m.axes, k), tail_ratios(twin_grams[0], twins[0] @ m.axes, k)],
        "kernels": {name: try_kernel(name, m, gram, y) for name in KERNELS},
        "gaussian": np.mean([accuracy(y, clusters) for clusters in twin_clusters]),
    }
    if first:
        white = x @ m.axes
        white = (white - white.mean(0)) / white.std(0)
        products, noise = white @ white.T / np.sqrt(white.shape[1]), rng.normal(size=gram.shape)
        hermite = [np.tanh(products), 0.6057 * products + 0.1656 * noise]
        result["hermite"] = [np.linalg.eigvalsh(np.tril(h, -1)) / np.sqrt(white.shape[1]) for h in hermite]
        result["kernel_values"] = np.linalg.eigvalsh(centred_kernel("gaussian", gram))
        pooled = np.mean(m.scores**2, (0, 1))[None]
        result["density"] = Bulk(pooled, k * m.ratio, p).density(2 * result["seen"]["values"][0])
    return result


def lumpiness(x: Array) -> float:
    """How much more tightly a class falls into two to five groups than a Gaussian does."""
    values, vectors = top(centre(x @ x.T), 4)
    real, gaussian = vectors * np.sqrt(values * len(x)), rng.normal(size=vectors.shape) * np.sqrt(values)
    return max(kmeans(gaussian, c).inertia_ / kmeans(real, c).inertia_ for c in range(2, 6))


def main() -> None:
    with np.load(sys.argv[1]) as data:
        x, y = data["features"].astype(float), data["labels"]
    x -= x.mean(0)
    x /= np.sqrt(np.vdot(x, x) / x.size)
    k = y.max() + 1
    n = min(HELD_OUT // k, len(y) // k // 4)
    sample = np.stack([x[rng.permutation(np.flatnonzero(y == a))[: 4 * n]] for a in range(k)])
    parts = np.split(sample, 4, 1)
    result = {
        "probe": probe(x, y, k),
        "clustering": cluster_all(x, y, k),
        "rotations": [rotation(parts[i], np.concatenate(parts[:i] + parts[i + 1 :], 1), i == 0) for i in range(4)],
        "lumpiness": max(lumpiness(rows) for rows in sample),
    }
    json.dump(result, sys.stdout, default=np.ndarray.tolist)


if __name__ == "__main__":
    main()
