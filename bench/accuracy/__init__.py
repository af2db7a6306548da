"""The sweep behind docs/accuracy.md."""
