"""One file per family. A new family needs its file and a place in FAMILIES."""

from .bernoulli import Bernoulli
from .binned import Binned
from .categorical import Categorical
from .family import Family
from .gaussian import Gaussian
from .kernel import Kernel
from .multinomial import Multinomial
from .text import Text

__all__ = ["Bernoulli", "Binned", "Categorical", "Gaussian", "Kernel", "Multinomial", "Text"]

# By the name that the command line and model files use.
FAMILIES: dict[str, type[Family]] = {
    family.__name__.lower(): family
    for family in (Gaussian, Kernel, Binned, Bernoulli, Categorical, Multinomial, Text)
}
