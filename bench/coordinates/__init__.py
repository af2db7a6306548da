"""The mass of each weight of a network, in the core."""
