"""Full games against an engine or another model."""
