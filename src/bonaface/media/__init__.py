"""Files, bytes and arrays to upright frames and cubes."""
