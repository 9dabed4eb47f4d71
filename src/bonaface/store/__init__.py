"""Subjects and their models in SQL. It holds features and coefficients, never a readable image or a pickle."""
