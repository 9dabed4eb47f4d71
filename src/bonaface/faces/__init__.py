"""Finding faces, cutting regions from them, and judging whether they can be judged."""
