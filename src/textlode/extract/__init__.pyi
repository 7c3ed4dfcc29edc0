from textlode.extract.rules import Rules as Rules
from textlode.extract.spans import Span as Span
from textlode.extract.training_files import read_examples as read_examples
