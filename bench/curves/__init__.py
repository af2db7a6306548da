"""Mass curves, against the least that they could cost."""
