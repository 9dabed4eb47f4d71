"""Simulated captures made from genuine frames: the same person on other days, and pictures of them.

All kinds pass through the same changes of room, clothes, light and camera. What is left to tell them apart is
the recapture itself, so that is what a model fitted on them learns. Nothing here was fitted to real attacks.
"""

from bonaface.visible.simulation.simulator import Simulator

__all__ = ["Simulator"]
