import logging
from collections import OrderedDict
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.evaluation import DatasetEvaluator, inference_on_dataset, print_csv_format
from detectron2.utils import comm

from spotting.data import loaders
from spotting.evaluation.evaluators import SpottingEvaluator, WordAccuracyEvaluator
from spotting.evaluation.plan import plans_for
from spotting.evaluation.videos import evaluate_videos


def evaluate(cfg: CfgNode, model: Any) -> dict[str, Any]:
    """Scores every set of DATASETS.TEST. All processes call this, and the first gets the scores:
    by dataset or, as with Detectron2's `DefaultTrainer.test`, directly if there is only one."""
    results: dict[str, Any] = OrderedDict()
    for dataset, plan in plans_for(cfg).items():
        records = DatasetCatalog.get(dataset)
        if "frames" in records[0]:
            scores = evaluate_videos(records, model, plan)
        else:
            evaluator: DatasetEvaluator = WordAccuracyEvaluator()
            if not loaders.trains_on_strips(cfg):
                alphabet = model.alphabet if cfg.TEST.WEIGHTED_LEXICONS else None
                evaluator = SpottingEvaluator(plan, alphabet)
            scores = inference_on_dataset(model, loaders.build_test_loader(cfg, dataset), evaluator)
        results[dataset] = OrderedDict(scores)
        if comm.is_main_process():
            logging.getLogger("detectron2.spotting").info("Scores for %s:", dataset)
            print_csv_format(results[dataset])
    return next(iter(results.values())) if len(results) == 1 else results
