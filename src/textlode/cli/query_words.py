"""A query that was typed as a command's arguments, and so has been through a shell."""

import re
from typing import Any

from typer.core import TyperCommand, TyperOption

_EXCLUSION = re.compile(r"-(?!-|k\d+$|o.*\.\w+$)(?:\d|.{2,})", re.DOTALL).fullmatch  # but not -k5 or -ohits.csv
_PHRASE = re.compile(r'([-+]?(?:[^\W\d]\w*:(?=\w))?)([^"]* [^"]*)').fullmatch


class QueryCommand(TyperCommand):
    """Takes a word with a minus sign, such as ``-rye``, for a part of the query and not for a run of options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [own for own in self.get_params(ctx) if isinstance(own, TyperOption)]
        has_value = {name: not option.is_flag for option in options for name in option.opts}
        marked = [
            f" {word}" if _EXCLUSION(word) and f"-{word}" not in has_value and not is_value else word
            for word, is_value in zip(args, [False, *(has_value.get(own) for own in args)], strict=False)
        ]
        return super().parse_args(ctx, marked)


def joined_query(words: list[str]) -> str:
    """Among several arguments, one with spaces and no quotation marks of its own had them in the shell."""
    words = [word.strip() for word in words]
    return " ".join(f'{own[1]}"{own[2]}"' if words[1:] and (own := _PHRASE(word)) else word for word in words)
