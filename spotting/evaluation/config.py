from detectron2.config import CfgNode


def add_evaluation_config(cfg: CfgNode) -> None:
    # model_best.pth has the best mean of the scores whose names hold this, over DATASETS.TEST.
    cfg.TEST.BEST_SCORE = "end_to_end/F"
