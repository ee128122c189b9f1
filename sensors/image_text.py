"""Pictures and their parts in the space of words, from SigLIP or SigLIP2."""

import numpy as np

from .images import resized
from .runtime import Runner, unit_vectors


def embed_picture(siglip: Runner, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its unit vector, and a (rows, columns, width) grid from which `embed_regions` describes any part."""
    height, width = siglip.facts["size"]
    vectors, grids = siglip.run(resized(rgb, width, height)[None])
    return unit_vectors(vectors[0]), grids[0].astype(np.float16)


def embed_regions(pooling: Runner, grid: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Unit vectors for (count, rows, columns) masks: SigLIP's pooling head, made to attend to one region evenly.

    A region is named about as well as its crop would be, at a thousandth of the cost.
    """
    weights = (masks / masks.sum((1, 2), keepdims=True)).astype(np.float32).reshape(len(masks), -1)
    return unit_vectors(pooling.run(weights @ grid.astype(np.float32).reshape(-1, grid.shape[2]))[0])
