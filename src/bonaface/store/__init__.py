"""Subjects and their models in SQL. It holds features and coefficients, never images or pickles."""
