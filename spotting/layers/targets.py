"""Training targets. Each image has one `Instances`, don't-care words included, with the fields

gt_boxes, gt_classes (0, or DONT_CARE_CLASS), gt_polygons (N, OUTLINE_POINTS, 2), gt_texts,
gt_track_ids, and gt_char_boxes (N, longest, 4, 2), which is NaN where it isn't known.
"""

from detectron2.structures import Boxes, Instances, pairwise_ioa, pairwise_iou
from torch import Tensor

DONT_CARE_CLASS = -1
OUTLINE_POINTS = 16


def cared_for(targets: Instances) -> Instances:
    return targets[targets.gt_classes != DONT_CARE_CLASS]


def on_dont_care(targets: Instances, boxes: Boxes) -> Tensor:
    """Which boxes lie mostly inside a don't-care word, or could be a detection of one."""
    regions = targets.gt_boxes[targets.gt_classes == DONT_CARE_CLASS]
    return ((pairwise_ioa(regions, boxes) > 0.5) | (pairwise_iou(regions, boxes) > 0.25)).any(0)
