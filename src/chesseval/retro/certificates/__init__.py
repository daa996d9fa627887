"""Store tasks with the proofs of their answers, check those proofs, and put them in words."""
