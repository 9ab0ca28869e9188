"""Alphabets, and decoding a model's probabilities."""
