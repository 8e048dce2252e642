"""From probabilities to a class, or to doubt."""

SPAM, HAM, UNSURE = "spam", "ham", "unsure"
CUTOFFS = (0.995, 0.25)


def by_cutoffs(probabilities: dict[str, float], cutoffs: tuple[float, float]) -> tuple[str, float]:
    """Spam, ham or unsure, and the probability of spam. A ham cut-off of 0 means never unsure."""
    spam, ham = cutoffs
    if SPAM not in probabilities:
        return UNSURE if ham else HAM, 0.5
    p = probabilities[SPAM]
    return SPAM if p >= spam else HAM if p <= ham or not ham else UNSURE, p


def verdict(probabilities: dict[str, float]) -> tuple[str, float]:
    """With classes other than spam and ham, the likeliest and its probability."""
    if probabilities.keys() <= {SPAM, HAM}:
        return by_cutoffs(probabilities, CUTOFFS)
    return max(probabilities.items(), key=lambda item: item[1])
