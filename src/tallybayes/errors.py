"""The one exception that bad input raises."""


class DataError(ValueError):
    """The data, or a model file, cannot be used. The message names the place and the cause."""

    __module__ = "tallybayes"
