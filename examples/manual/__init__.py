"""Reads the manual's pages, runs their examples, and checks the output they quote."""
