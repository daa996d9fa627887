"""Read what models and users write: answers in replies, and tasks in files."""
