"""From an observation to a result: the cues that a store allows, and the decision on their evidence."""
