"""One file per family. A new family needs its file and a place in registry.py."""

from .bernoulli import Bernoulli
from .binned import Binned
from .categorical import Categorical
from .date import Date
from .gaussian import Gaussian
from .kernel import Kernel
from .multinomial import Multinomial
from .text import Text

__all__ = [
    "Bernoulli",
    "Binned",
    "Categorical",
    "Date",
    "Gaussian",
    "Kernel",
    "Multinomial",
    "Text",
]
