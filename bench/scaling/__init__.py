"""How each call's time and memory grow with its input."""
