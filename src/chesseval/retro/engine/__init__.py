"""Take moves back from a position, and find which endings survive and why the others do not."""
