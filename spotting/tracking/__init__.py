"""Linking the words of a video into tracks."""
