"""Frames that arrive one at a time."""
