"""Reading draws, against pandas."""
