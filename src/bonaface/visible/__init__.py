"""Ordinary cameras: enrolment, simulated recaptures, thresholds, and the decision over a clip."""
