"""Small noisy images of one shape each, at any place, size and slight tilt."""

import numpy as np

SIZE = 32

# Whether a point is inside the shape of radius 1 around the origin. y points down.
_INSIDE = {
    "circle": lambda x, y: np.hypot(x, y) < 1,
    "square": lambda x, y: np.maximum(abs(x), abs(y)) < 0.8,
    "triangle": lambda x, y: (y < 0.7) & (2 * abs(x) < y + 1.1),
    "cross": lambda x, y: (np.minimum(abs(x), abs(y)) < 0.3) & (np.maximum(abs(x), abs(y)) < 1),
}
NAMES = list(_INSIDE)


def draw(count, rng):
    """Images of shape [count, SIZE, SIZE, 1], and the index in NAMES of each one's shape."""
    labels = rng.integers(len(NAMES), size=count)
    images = [_draw_one(NAMES[label], rng) for label in labels]
    return np.array(images, np.float32)[..., None], labels


def _draw_one(name, rng):
    radius = rng.uniform(6, 12)
    centre = complex(*rng.uniform(radius, SIZE - radius, 2))
    rows, columns = np.mgrid[:SIZE, :SIZE]
    points = (columns + 1j * rows - centre) / radius * np.exp(1j * rng.uniform(-0.4, 0.4))
    ink = _INSIDE[name](points.real, points.imag) * rng.uniform(0.5, 1)
    return ink + rng.normal(0, 0.1, ink.shape)
