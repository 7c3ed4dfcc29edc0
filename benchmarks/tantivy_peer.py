"""tantivy-py with the few calls that untuned.py compares."""

import tantivy


class Peer:
    """A tantivy index of the same documents. Bare words search the title and the text, as ours do."""

    def __init__(self, docs, folder, tokenizer="en_stem"):
        folder.mkdir()
        schema, self.texts = tantivy.SchemaBuilder(), []
        for name, value in {name: value for doc in docs[:2000] for name, value in doc.items()}.items():
            if isinstance(value, int):
                schema.add_integer_field(name, stored=True, indexed=True, fast=True)
            elif name in ("id", "source"):
                schema.add_text_field(name, stored=True, fast=name == "source", tokenizer_name="raw")
            else:
                schema.add_text_field(name, stored=True, tokenizer_name=tokenizer)
                self.texts.append(name)
        self.folder, self.index = folder, tantivy.Index(schema.build(), str(folder))
        build, filters = tantivy.TextAnalyzerBuilder, tantivy.Filter
        german = build(tantivy.Tokenizer.simple()).filter(filters.lowercase()).filter(filters.stemmer("german"))
        self.index.register_tokenizer("german", german.build())
        self.index.register_tokenizer("characters", build(tantivy.Tokenizer.regex(r"\p{Han}")).build())
        self.index.register_tokenizer("pairs", build(tantivy.Tokenizer.ngram(2, 2)).build())
        self.writer = self.index.writer(1_000_000_000, 2)
        self.add(docs)
        self.writer.wait_merging_threads()
        self._reload()

    def _reload(self):
        self.index.reload()
        self.searcher = self.index.searcher()

    def open_writer(self):
        self.writer = self.index.writer(50_000_000, 1)

    def add(self, docs):
        for doc in docs:
            self.writer.add_document(tantivy.Document(**doc))
        self.writer.commit()
        self._reload()

    def delete(self, ids, then_add=()):
        for id in ids:
            self.writer.delete_documents_by_term("id", id)
        self.add(then_add)

    def parse(self, query):
        return self.index.parse_query(query, self.texts) if isinstance(query, str) else query

    def search(self, query, **options):
        return self.searcher.search(self.parse(query), 10, count=False, **options).hits

    def fuzzy(self, word, edits, prefix=False):
        return self.index.parse_query(word, self.texts, fuzzy_fields=dict.fromkeys(self.texts, (prefix, edits, True)))

    def snippets(self, text):
        query = self.parse(text)
        snippets = tantivy.SnippetGenerator.create(self.searcher, query, self.index.schema, "text")
        return [snippets.snippet_from_doc(self.searcher.doc(hit)).fragment() for _, hit in self.search(query)]

    def address(self, id):
        return self.search(tantivy.Query.term_query(self.index.schema, "id", id))[0][1]
