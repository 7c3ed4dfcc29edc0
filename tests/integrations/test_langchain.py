"""LangChain's standard tests, and what they leave out."""

import asyncio
import subprocess
import sys
from datetime import date

import numpy as np
import pytest
from encoders.tiny_models import Tiny
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.indexing import InMemoryRecordManager
from langchain_core.indexing import index as keep_indexed
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_tests.integration_tests import RetrieversIntegrationTests, VectorStoreIntegrationTests

import textlode as tl
from textlode.core.errors import InputError
from textlode.integrations import TextlodeRetriever, TextlodeVectorStore

FAKE = DeterministicFakeEmbedding(size=32)


def breads(path=None):
    index = tl.Index.create(path)
    index.add(
        [{"id": kind, "text": f"{kind} bread", "year": 2020 + n} for n, kind in enumerate(["rye", "oat", "soda"])]
    )
    return index


class TestStoreInMemory(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self):
        return TextlodeVectorStore(self.get_embeddings())


class TestStoreOnDisk(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, tmp_path):
        return TextlodeVectorStore(self.get_embeddings(), tmp_path / "store.lode")


class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = TextlodeRetriever
    retriever_query_example = "Which bread?"

    @property
    def retriever_constructor_params(self):
        return {"index": breads()}


def test_a_retriever_cites_filters_and_follows_commits(tmp_path):
    (tmp_path / "faq.md").write_text("# Orders\n\n## Refunds\n\nThey take a week.")
    index = breads(tmp_path / "i.lode")
    retriever = TextlodeRetriever(index=tmp_path / "i.lode")
    index.add(tl.read(tmp_path / "faq.md", passages=50))
    (found,) = retriever.invoke("refunds -week?")
    assert found.page_content.endswith("They take a week.")
    assert (found.metadata["source"], found.metadata["section"]) == (str(tmp_path / "faq.md"), "Orders > Refunds")
    assert [own.id for own in asyncio.run(retriever.ainvoke("bread", where="year:2021", k=1))] == ["oat"]
    with pytest.raises(ValueError, match="filter"):
        TextlodeRetriever(index=index, filter="year:2021")


def test_results_are_those_of_langchains_own_store():
    texts = [f"note {n} " * (1 + 30 * n) for n in range(12)]
    metadatas, ids = [{"n": n, "title": "A note"} for n in range(12)], list("abcdefghijkl")
    ours, theirs = (
        kind.from_texts(texts, FAKE, metadatas, ids=ids) for kind in (TextlodeVectorStore, InMemoryVectorStore)
    )
    for query in texts[11], "the", "?!", "":
        found, expected = (store.similarity_search_with_score(query, 3) for store in (ours, theirs))
        assert [own for own, _ in found] == [own for own, _ in expected]
        assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=0.01)
        found, expected = (store.max_marginal_relevance_search(query, 3, 8, 0.3) for store in (ours, theirs))
        assert found == expected
    assert ours.similarity_search_by_vector(FAKE.embed_query(texts[4]), 1)[0].id == "e"
    assert {own.id for own in ours.similarity_search("x", filter={"n": {">=": 10}})} == {"k", "l"}
    assert ours.similarity_search("7", 1, ranking="hybrid")[0].id == "h"
    picky = ours.as_retriever(search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.9})
    assert [own.id for own in picky.invoke(texts[2])] == ["c"]


def test_any_metadata_comes_back_and_can_be_filtered_by(tmp_path):
    metadatas = [
        {"id": 7, "text": "t", "html": "<p>x", "_hidden": 1, "links": "x", "none": None, "deep": {"a": [1]}, "": 1},
        {"page": "iv", "language": "Klingon", "tags": ["a", "b"], "File Name": "a b.pdf", "url": 3, "thread": "t"},
        {"page": 3, "tags": "a", "price": "$1.10", "parent": "p", "start": 0, "title": ["a"], "path": "x"},
    ]
    texts = ["one", "", "2024"]
    TextlodeVectorStore.from_texts(texts, FAKE, metadatas, ids=["a", "b", "c"], index=tmp_path / "s.lode")
    store = TextlodeVectorStore(FAKE, tmp_path / "s.lode")
    assert [(own.page_content, own.metadata) for own in store.get_by_ids("abc")] == list(
        zip(texts, metadatas, strict=True)
    )
    for filter, ids in ({"id": 7}, "a"), ({"File Name": "a b.pdf"}, "b"), ("tags:a", "bc"), ({"page": 3}, "c"):
        assert sorted(own.id for own in store.similarity_search("x", filter=filter)) == list(ids)
    store.add_documents([Document("later", id="d", metadata={"when": date(2024, 5, 1), "n": np.int64(2)})])
    assert store.similarity_search("x", filter="when:2024-05")[0].metadata == {"when": "2024-05-01", "n": 2}
    store.delete(filter={"tags": "b"})
    assert [own.id for own in store.get_by_ids("abcd")] == ["a", "c", "d"]


def test_a_score_is_a_cosine_under_any_ranking():
    store = TextlodeVectorStore.from_texts(["blue plum", "green pear", "red apple"], FAKE)
    usual, hybrid = (
        {own.page_content: score for own, score in store.similarity_search_with_score("plum", **options)}
        for options in ({}, {"ranking": "hybrid"})
    )
    assert "blue plum" in hybrid and hybrid == pytest.approx({text: usual[text] for text in hybrid}, abs=0.02)


def test_a_failure_adds_and_deletes_nothing():
    store = TextlodeVectorStore.from_texts(["one"], FAKE)
    with pytest.raises(InputError, match="32 numbers"):
        TextlodeVectorStore(DeterministicFakeEmbedding(size=5), store.index).add_texts(["two"])
    with pytest.raises(InputError, match="2 texts"):
        store.add_texts(["two", "three"], ids=["a"])
    with pytest.raises(InputError, match="what to delete"):
        store.delete()
    assert len(store.index) == 1


async def test_adding_and_searching_at_once_embeds_each_text_once():
    seen = []

    class Counting(DeterministicFakeEmbedding):
        def embed_documents(self, texts):
            seen.extend(texts)
            return super().embed_documents(texts)

    store, texts = TextlodeVectorStore(Counting(size=8)), [f"text {n}" for n in range(12)]
    await asyncio.gather(
        *(call for text in texts for call in (store.aadd_texts([text]), store.asimilarity_search("x")))
    )
    assert sorted(seen) == sorted(texts) == sorted(own.page_content for own in store.similarity_search("x", 20))


def test_langchains_indexing_keeps_a_store_current():
    store, records = TextlodeVectorStore(FAKE), InMemoryRecordManager("test")
    for texts in ["one", "two"], ["two", "three"]:
        keep_indexed(map(Document, texts), records, store, cleanup="full", key_encoder="sha256")
    assert sorted(own.page_content for own in store.similarity_search("x")) == ["three", "two"]


def test_an_index_that_was_made_otherwise_is_embedded_when_needed(tmp_path):
    store = TextlodeVectorStore(FAKE, breads())
    assert store.similarity_search("oat bread", 1)[0].id == "oat"
    store.add_texts(["naan"], ids=["naan"])
    assert store.similarity_search("naan", 1)[0].id == "naan"

    (tmp_path / "model").mkdir()
    index = breads()
    index.embed(Tiny(tmp_path / "model").folder)
    store = TextlodeVectorStore(index=index)
    store.add_texts(["naan"], ids=["naan"])
    assert store.similarity_search("naan", 1)[0].id == store.max_marginal_relevance_search("naan", 2)[0].id == "naan"


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['langchain_core'] = None; from textlode.integrations import TextlodeRetriever"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install ".[langchain]"' in done.stderr


def test_a_tables_own_links_are_metadata_and_a_pages_are_not():
    index = tl.Index.create()
    index.add({"id": "row", "text": "ticket", "links": "BUG-12"})
    index.add({"id": "page", "html": "<a href='/b'>ticket</a>"})
    found = TextlodeRetriever(index=index).invoke("ticket")
    assert {document.id: document.metadata.get("links") for document in found} == {"row": "BUG-12", "page": None}
