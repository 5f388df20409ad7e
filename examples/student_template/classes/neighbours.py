"""A classifier that asks the nearest training points."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np

# ---- End of that block.


class NearestNeighbours:
    def fit(self, X, y):
        """Remembers the points, one in each row, and their classes."""
        self.X, self.y = X, y

    def distances(self, queries):
        """The distance from each query (rows) to each training point (columns)."""
        # ---- Your code goes below this line.
        raise NotImplementedError
        # ---- End of your code.

    def predict(self, queries, k):
        """For each query, the commonest class among its k nearest points. Classes are 0 and 1."""
        # ---- Your code goes below this line.
        raise NotImplementedError
        # ---- End of your code.
