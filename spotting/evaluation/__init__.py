"""Detectron2 evaluators over `spotting.metrics`."""
