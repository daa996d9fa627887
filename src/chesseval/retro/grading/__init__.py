"""Grade a written answer to a retrograde problem on a board."""
