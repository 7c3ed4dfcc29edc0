"""Whether each document of a selection is positive or negative, by the pretrained classifier."""

import pyarrow as pa

from textlode.api.classification import label_columns
from textlode.api.found_values import FoundValues
from textlode.api.selection import Selection
from textlode.api.spans import DOCUMENTS_SHOWN, Extracted, check_read, excerpt, texts_of, with_text, without
from textlode.core.progress import progress
from textlode.documents.batches import stack
from textlode.models.classifier.classifier import Classifier

SENTIMENT = "sentiment"


def sentiment_report(selection: Selection, model: Classifier | None = None) -> Extracted:
    """``spans.span_report`` for the sentiment of a ``selection``. The table ``documents`` has each one's probability.

    ``model`` is another from ``Classifier.pretrained``. A document in a language that it does not know gets no answer.
    """
    docs, tables = selection.docs(), []
    with progress("Loading the model", None):
        model = model or Classifier.pretrained(SENTIMENT)
    with progress("Reading", len(docs)) as advance:
        for batch in selection.batches(docs):
            table = without(own := with_text(selection, batch), model.scorer_.foreign(texts_of(own)))
            if len(table):
                answers = label_columns(model, table)
                heads = {"document": table["id"]} | {name: table[name] for name in {"title"} & set(table.column_names)}
                tables.append(
                    pa.table(heads | {SENTIMENT: answers["predicted"], "probability": answers["probability"]})
                )
            advance(len(batch))
    read = [id for table in tables for id in table["document"].to_pylist()]
    check_read(read)
    whole = stack(tables)
    rows = [row for row in whole.select(["document", SENTIMENT, "probability"]).to_pylist() if row[SENTIMENT]]
    values = FoundValues(selection, read, {SENTIMENT: {row["document"]: [row[SENTIMENT]] for row in rows}})
    view = {
        "selected": len(docs),
        "unread": len(docs) - len(read),
        "with_spans": len(rows),
        "fields": values.summaries(),
        "documents": [
            excerpt(selection, row["document"], []) | {"label": row[SENTIMENT], "probability": row["probability"]}
            for row in rows[:DOCUMENTS_SHOWN]
        ],
    }
    return Extracted(view, {"values": values.table, "documents": whole}, values=values)
