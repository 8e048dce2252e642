"""Command-line flags in the manner of getopt. Python's own parsers take too long to import."""


class Flags:
    """`switches` and `valued` map each long name to its letter, or to itself if it has none.

    Faults are collected, not raised, because a filter must pass its message on even so.
    """

    def __init__(self, argv: list[str], switches: dict[str, str], valued: dict[str, str]) -> None:
        self.given: list[str] = []
        self.values: dict[str, str] = {}
        self.arguments: list[str] = []
        self.faults: list[str] = []
        self._switches, self._valued, self._rest = switches, valued, iter(argv)
        for word in self._rest:
            if word == "--":
                self.arguments += self._rest
            elif word.startswith("--"):
                self._long(word)
            elif word.startswith("-") and word != "-":
                self._letters(word)
            else:
                self.arguments.append(word)

    def any(self, letters: str) -> bool:
        return any(letter in self.given for letter in letters)

    def _long(self, word: str) -> None:
        flag, equals, value = word.partition("=")
        if flag[2:] in self._valued:
            self._take(flag, self._valued[flag[2:]], value if equals else next(self._rest, ""))
        elif flag[2:] in self._switches:
            self.given.append(self._switches[flag[2:]])
            if equals:
                self.faults.append(f"{flag} takes no value")
        else:
            self.faults.append(f"{flag} is not supported")

    def _letters(self, word: str) -> None:
        for at, letter in enumerate(word[1:], 2):
            if letter in self._valued.values():
                self._take(f"-{letter}", letter, word[at:] or next(self._rest, ""))
                return
            if letter in self._switches.values():
                self.given.append(letter)
            else:
                self.faults.append(f"-{letter} is not supported")

    def _take(self, flag: str, name: str, value: str) -> None:
        self.given.append(name)
        self.values[name] = value
        if not value:
            self.faults.append(f"{flag} needs a value")
