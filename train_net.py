#!/usr/bin/env python
"""Trains or evaluates any config, with Detectron2's usual command line."""

from spotting.engine.command import main

if __name__ == "__main__":
    main()
