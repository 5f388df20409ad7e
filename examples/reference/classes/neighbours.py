"""A classifier that asks the nearest training points."""

import numpy as np


class NearestNeighbours:
    def fit(self, X, y):
        """Remembers the points, one in each row, and their classes."""
        self.X, self.y = X, y

    def distances(self, queries):
        """The distance from each query (rows) to each training point (columns)."""
        return np.sqrt(((queries[:, None] - self.X) ** 2).sum(axis=2))

    def predict(self, queries, k):
        """For each query, the commonest class among its k nearest points. Classes are 0 and 1."""
        nearest = np.argsort(self.distances(queries), axis=1)[:, :k]
        return (2 * self.y[nearest].sum(axis=1) > k).astype(int)
