from detectron2.config import CfgNode


def add_glotsformer_config(cfg: CfgNode) -> None:
    """The defaults are the paper's size."""
    model = cfg.MODEL.GLOTSFORMER = CfgNode()

    model.HEAD = CfgNode()
    model.HEAD.IN_FEATURES = ["p3", "p4", "p5"]
    model.HEAD.CHANNELS = 256
    # In each of the class and regression towers.
    model.HEAD.CONVS = 2
    model.HEAD.IOU_LOSS_WEIGHT = 5.0
    model.HEAD.QUAD_LOSS_WEIGHT = 10.0

    # Eq. 5's rotated RoIAlign, from the finest of IN_FEATURES, and its convolutions.
    model.ROI_SIZE = [8, 32]
    model.ROI_CHANNELS = 256

    model.ASSOCIATION = CfgNode()
    model.ASSOCIATION.CHANNELS = 256
    model.ASSOCIATION.HEADS = 8
    # The share of training words that lose an end, as when something hides it. Their labels are
    # then wrong, so this is for a stage in which the reader is frozen.
    model.ASSOCIATION.SHORTENED_SHARE = 0.0
    # Table 5: whether the decoder's queries first attend to each other, and whether embeddings
    # come from the reader's LSTM or straight from the rotated RoIAlign.
    model.ASSOCIATION.SELF_ATTENTION = False
    model.ASSOCIATION.SEMANTIC_EMBEDDINGS = True
