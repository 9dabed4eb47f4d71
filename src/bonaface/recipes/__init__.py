"""Recipes, which say how frames become a model, and the presets that name them."""
