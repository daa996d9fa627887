"""Chess knowledge: reading moves, motifs, drawing, the engine and PGN."""
