"""Model files, pinned by revision and hash."""
