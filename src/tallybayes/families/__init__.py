"""One file per family. This file imports nothing, so that the command line's help is quick."""

# The module of each name has a class of that name, with a capital.
NAMES = ("gaussian", "kernel", "binned", "bernoulli", "categorical", "multinomial", "text", "date")
