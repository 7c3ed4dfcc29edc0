"""Text to a model's tokens, by the tokenizers library before or after its version 1.0."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from textlode.core.errors import import_extra
from textlode.encoders.sources import EXTRA, TOKENIZER, ModelFiles

_CHARACTERS_A_TOKEN = 16  # more than nearly any text has


class Tokens(NamedTuple):
    """A sequence's token ids, and for each whether it is of the first text of a pair (0) or the second."""

    ids: list[int]
    types: list[int]


class Tokenizer:
    """Cuts texts to ``length`` tokens and never pads them. ``[SEP]`` in a text is plain text."""

    def __init__(self, files: ModelFiles, length: int, lowercase: bool) -> None:
        library = import_extra("tokenizers", EXTRA)
        tokenizer = library.Tokenizer.from_str(_description(files))
        self.length = length
        self._lowercase = lowercase
        self._encode: Callable[..., Any]
        if library.__version__.startswith("0."):  # which transformers requires
            tokenizer.no_padding()
            tokenizer.enable_truncation(length)
            tokenizer.encode_special_tokens = True
            self._encode = lambda texts, **options: tokenizer.encode(*texts, **options)
        else:
            tokenizer.padding = None
            tokenizer.truncation = library.Truncation(length)
            encode = partial(tokenizer.compile().encode, encode_special_tokens=True)
            self._encode = lambda texts, **options: encode(texts if len(texts) > 1 else texts[0], **options)
        # The tokens that open and close a sequence.
        whole, bare = self("a").ids, self.pieces("a")
        first = whole.index(bare[0])
        self.opening, self.closing = whole[:first], whole[first + len(bare) :]

    def __call__(self, *texts: str) -> Tokens:
        """The tokens of a text or of a pair. Of a very long text, only as much is read as gives enough of them."""
        characters = self.length * _CHARACTERS_A_TOKEN
        while True:
            encoding = self._encode([self._clean(text[:characters]) for text in texts])
            if len(encoding) >= self.length or max(map(len, texts)) <= characters:
                return Tokens(encoding.ids, encoding.type_ids)
            characters *= 8

    def pieces(self, text: str) -> list[int]:
        """A text's token ids, without those that open and close a sequence."""
        return self._encode([self._clean(text)], add_special_tokens=False).ids

    def _clean(self, text: str) -> str:
        text = text if text.isascii() else text.encode(errors="replace").decode()
        return text.lower() if self._lowercase else text


def _description(files: ModelFiles) -> str:
    """``tokenizer.json``, or what it would hold for a BERT model that has only a list of word pieces."""
    text = files.vocabulary.read_text("utf-8")
    if files.vocabulary.name == TOKENIZER:
        return text
    settings = files.settings("tokenizer_config.json")
    vocabulary = {piece: number for number, piece in enumerate(text.removesuffix("\n").split("\n"))}
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": settings.get("tokenize_chinese_chars", True),
        "strip_accents": settings.get("strip_accents"),
        "lowercase": settings.get("do_lower_case", True),
    }
    model = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    marks = {"cls": ["[CLS]", vocabulary["[CLS]"]], "sep": ["[SEP]", vocabulary["[SEP]"]]}
    return json.dumps(
        {
            "version": "1.0",
            "added_tokens": [],
            "normalizer": normalizer,
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", **marks},
            "model": {"type": "WordPiece", **model, "vocab": vocabulary},
        }
    )
