from detectron2.config import CfgNode


def add_data_config(cfg: CfgNode) -> None:
    # Decoded training photos that each loading process may keep.
    cfg.DATALOADER.CACHE_MB = 0


def register_from_config(cfg: CfgNode) -> None:
    """Registers the datasets that a config describes."""
