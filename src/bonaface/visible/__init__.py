"""Ordinary cameras: observing faces, judging them, enrolling people, and live sources."""
