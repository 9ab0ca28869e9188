class SpottingError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


class WeightsError(SpottingError):
    """A model was asked to predict with weights that are missing or made for another config."""


class InputError(SpottingError):
    """An image, video or label file can't be read."""
