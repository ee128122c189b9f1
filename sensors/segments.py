"""Parts of a frame that hold together in appearance, at every size. They need no label."""

import numpy as np
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

FEWEST_PATCHES = 3
LARGEST_SHARE = 0.7
# A group this like the one it joins next is only half of something.
ALIKE = 0.75


def find_segments(patches: np.ndarray) -> np.ndarray:
    """Join neighbouring (rows, columns, width) patches by Ward's rule. Returns (count, rows, columns) masks."""
    rows, columns, width = patches.shape
    vectors = patches.reshape(-1, width).astype(np.float32)
    count = len(vectors)
    joins = ward_tree(vectors, connectivity=grid_to_graph(rows, columns))[0]
    masks = np.eye(2 * count - 1, count, dtype=bool)
    sibling = np.arange(len(masks))
    for group, (first, second) in enumerate(joins.tolist(), count):
        masks[group] = masks[first] | masks[second]
        sibling[first], sibling[second] = second, first
    sizes = masks.sum(1)
    sums = masks.astype(np.float32) @ vectors
    means = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    distinct = (means * means[sibling]).sum(1) < ALIKE
    return masks[distinct & (sizes >= FEWEST_PATCHES) & (sizes <= LARGEST_SHARE * count)].reshape(-1, rows, columns)
