"""Check models' reasoning on a board, count what is found, and have a judge label the rest."""
