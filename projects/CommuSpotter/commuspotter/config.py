from detectron2.config import CfgNode


def add_commuspotter_config(cfg: CfgNode) -> None:
    """The defaults are the paper's size. The RPN and box head take Detectron2's own keys."""
    model = cfg.MODEL.COMMUSPOTTER = CfgNode()

    # The paper's three mechanisms: Eq. 1 and 5; Eq. 3-4 and 7-8; Eq. 9-14.
    model.EXTENSIVE_REPRESENTATION = True
    model.CONVERSATION = True
    model.SEMANTIC_EXPERTISE = True
    # Trains only the backbone and Eq. 9-12, on samples that have pixel masks.
    model.PRETRAIN_SEMANTICS = False

    # The width inside Eq. 1, 3, 5 and 7.
    model.INNER_CHANNELS = 256
    model.SEMANTIC_CHANNELS = 64
    # A box is pooled from the finest level up to this size, and one level up at each doubling.
    model.LEVEL_SIZE = 112
    # In prediction, weaker proposals skip the box head.
    model.MIN_OBJECTNESS = 0.0

    model.RECOGNITION = CfgNode()
    model.RECOGNITION.IN_FEATURES = ["p2", "p3", "p4", "p5"]
    model.RECOGNITION.SIZE = [16, 64]
    # RoIs that train the instance mask. MODEL.READING.WORDS_PER_IMAGE of them are also read.
    model.RECOGNITION.ROIS_PER_IMAGE = 16.0
    model.RECOGNITION.MASK_CHANNELS = 256
    # The mask head works at SIZE divided by this.
    model.RECOGNITION.MASK_STRIDE = [1, 1]

    model.DECODER = CfgNode()
    model.DECODER.ATTENTION = 256
    model.DECODER.HIDDEN = 256
    # 0 allows as many characters as the word's features have columns.
    model.DECODER.MAX_LENGTH = 25

    # Eq. 15 and 17. SEMANTIC applies only to samples that have pixel masks.
    model.LOSS_WEIGHTS = CfgNode()
    model.LOSS_WEIGHTS.ALPHA = 1.0
    model.LOSS_WEIGHTS.BETA = 1.0
    model.LOSS_WEIGHTS.DELTA = 1.0
    model.LOSS_WEIGHTS.EPSILON = 0.2
    model.LOSS_WEIGHTS.SEMANTIC = 1.0
