"""Simulated captures made from one genuine frame: the same person on other days, and held up as a picture.

Both kinds pass through the same changes of room, clothes, light and camera. What is left to tell them apart is
the recapture itself, so that is what a model fitted on them learns. Nothing here was fitted to real attacks.
"""
