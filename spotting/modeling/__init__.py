"""Model parts that both spotters share. Importing this registers them with Detectron2."""

from spotting.modeling import backbone, strip_reader
from spotting.modeling.instance_tracker import InstanceTracker

__all__ = ["InstanceTracker", "backbone", "strip_reader"]
