"""Datasets and training samples. Importing this registers the built-in datasets."""

from spotting.data.datasets import register_builtin

register_builtin()
