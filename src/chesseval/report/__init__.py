"""A stored run as counts, as text for a terminal, and as files."""
