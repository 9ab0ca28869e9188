"""Polygons, and the strips that they cut from a picture."""
