"""The means that the theory of regular models predicts, by simulation."""
