"""Encoders, and frames to views."""
