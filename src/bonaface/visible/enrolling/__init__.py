"""Changes to a store: its people, its taught attacks, its threshold and its recipe."""
