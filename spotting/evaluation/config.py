from detectron2.config import CfgNode


def add_evaluation_config(cfg: CfgNode) -> None:
    # What to score: docs/evaluation.md. Photos get the photo protocols, and videos the others.
    cfg.TEST.PROTOCOLS = ["detection", "end-to-end", "video-tracking", "video-spotting"]
    # End-to-end and word spotting are scored again with each: "strong", "weak", "generic", "full"
    # or a path. A [dataset, lexicon] pair is for that dataset alone.
    cfg.TEST.LEXICONS = []
    # Whether the edit distance to a lexicon's words is weighted by the reader's probabilities.
    cfg.TEST.WEIGHTED_LEXICONS = False
    # Whether texts are compared by their letters and digits alone.
    cfg.TEST.LETTERS_AND_DIGITS = False
    # Whether one word's centre inside the other is overlap enough, in photos.
    cfg.TEST.LOOSE_POSITION = False
    # Edits that video spotting forgives in a track's word.
    cfg.TEST.EDIT_TOLERANCE = 0
    # Whether the model sees every frame, as in the papers, or skips some as `spotting track` does.
    cfg.TEST.EVERY_FRAME = True
    # model_best.pth has the best mean of the scores whose names hold this, over DATASETS.TEST.
    cfg.TEST.BEST_SCORE = "end_to_end/F"
