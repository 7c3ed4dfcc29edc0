"""A query that was typed as a command's arguments, and so has been through a shell."""

import re
from itertools import takewhile
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand, TyperOption

_EXCLUSION = re.compile(r"-(?!-|k\d+$)(?:\d|.{2,})", re.DOTALL).fullmatch  # but not -k5
_PHRASE = re.compile(r'(?!.*(?:[()]| [-+]\w|\b(?:AND|OR|NOT)\b))([-+]?(?:[^\W\d]\w*:(?=\w))?)([^"]* [^"]*)').fullmatch


class QueryCommand(TyperCommand):
    """Never takes a word with a minus sign for a run of options, or ``-old.csv`` would write to ``ld.csv``.

    It is a part of the query if the command's arguments are one, and otherwise an error.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [own for own in self.get_params(ctx) if isinstance(own, TyperOption)]
        has_value = {name: not option.is_flag for option in options for name in option.opts}
        marked = list(args)
        for place, word in enumerate(takewhile("--".__ne__, args)):
            if "--where" not in has_value or not _EXCLUSION(word) or (place and has_value.get(args[place - 1])):
                continue
            if f"-{word}" in has_value:
                raise BadParameter(f"Write -{word} for the option, or NOT {word[1:]} to exclude the word.", ctx)
            if self.name != "search":
                advice = f"Quote a whole query, as in --where 'bread {word}', and put a space after an option."
                raise BadParameter(f"{word} is not an option. {advice}", ctx)
            marked[place] = f" {word}"
        return super().parse_args(ctx, marked)


def joined_query(words: list[str]) -> str:
    """Among several arguments, one with spaces and no quotation marks or operators was a phrase in the shell."""
    words = [word.strip() for word in words]
    return " ".join(f'{own[1]}"{own[2]}"' if words[1:] and (own := _PHRASE(word)) else word for word in words)
