"""Results and characteristics that were measured elsewhere."""
