"""ChessQA: 3,500 questions in 50 task types (CSSLab, arXiv:2510.23948)."""
