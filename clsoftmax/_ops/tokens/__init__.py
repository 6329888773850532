"""Choosing tokens: drawing, filtering, penalizing and ranking them."""
