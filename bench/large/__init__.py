"""Networks and runs that are too large for one request."""
