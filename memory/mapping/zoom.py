"""A first look at whether a keyframe may have been zoomed.

A step forward makes the picture larger too, but makes near things grow faster. Two views seldom tell them apart, so
this only says what is worth putting to bundle adjustment.
"""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ..storage.records import Geometry

FEWEST_POINTS, MOST_POINTS = 30, 100
# A smaller change of log focal length between keyframes is lost in the tracks' drift.
SLIGHT = 0.035
# The motion's shift, turn and log zoom that each explanation may use.
WALKING, ZOOMING = [0, 1, 2, 3, 4, 5], [0, 1, 3, 4, 5, 6]
TOLERANCES_PX = (30, 10, 4, 2, 1, 1)


def possible_zoom(
    last: Geometry, points: np.ndarray, track_ids: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """The change of log focal length, and how much better it explains a point than walking does. Both 0 if unlikely."""
    _, here, there = np.intersect1d(track_ids, last.track_ids, return_indices=True)
    if len(here) < FEWEST_POINTS:
        return 0.0, 0.0
    here, there = (rows[:: -(-len(rows) // MOST_POINTS)] for rows in (here, there))
    similarity, _ = cv2.estimateAffinePartial2D(last.points[there], points[here], ransacReprojThreshold=8, maxIters=50)
    if similarity is None or abs(growth := np.log(np.linalg.norm(similarity[:, 0]))) < SLIGHT:
        return 0.0, 0.0
    seen = last.rays(last.points[there]) * last.depths[there, None] / last.usual_depth(), points[here], weights[here]
    (_, walking), (zoom, zooming) = (_fit(*seen, last.focal_px, free) for free in (WALKING, ZOOMING))
    return (zoom, walking - zooming) if zoom * np.sign(growth) > SLIGHT else (0.0, 0.0)


def _fit(
    solid: np.ndarray, pixels: np.ndarray, weights: np.ndarray, focal_px: float, free: list[int]
) -> tuple[float, float]:
    """Gauss-Newton. Returns the log zoom and the mean robust cost."""
    zoom, errors = 0.0, np.zeros_like(pixels)
    for tolerance_px in TOLERANCES_PX:
        depths, zoomed_px = solid[:, 2:].clip(0.02), focal_px * np.exp(zoom)
        shown = zoomed_px * solid[:, :2] / depths
        errors = (shown - pixels) * weights[:, None]
        by_point = np.dstack([np.broadcast_to(zoomed_px * np.eye(2), (len(shown), 2, 2)), -shown]) / depths[..., None]
        slopes = np.dstack([by_point, np.cross(solid[:, None], by_point), shown])[..., free]
        robust = 1 / np.sqrt(1 + (errors**2).sum(1, keepdims=True) / tolerance_px**2)
        rows, step = (slopes * (weights[:, None] * robust)[..., None]).reshape(-1, len(free)), np.zeros(7)
        step[free] = -np.linalg.solve(rows.T @ rows + np.eye(len(free)), rows.T @ (errors * robust).ravel())
        solid, zoom = Rotation.from_rotvec(step[3:6]).apply(solid) + step[:3], zoom + step[6].clip(-0.5, 0.5)
    return float(zoom), float(np.log1p((errors**2).sum(1)).mean())
