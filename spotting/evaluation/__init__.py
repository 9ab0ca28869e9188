"""Detectron2 evaluators over `spotting.metrics`."""

from spotting.evaluation.plan import plans_for
from spotting.evaluation.run import evaluate

__all__ = ["evaluate", "plans_for"]
