import pytest

from textlode.core.errors import InputError, MissingDependencyError


def test_cosines_cutoffs_and_reranking(index, serve):
    asked = {"q": "why does my bread not rise", "ranking": "embedding", "min_score": 0.3}
    assert "textlode embed" in serve(index).get("/api/search", params=asked).text
    try:
        index.embed()
    except (InputError, MissingDependencyError) as error:
        pytest.skip(f"needs the default model: {error}")
    client = serve(index)
    for rerank in False, True:
        page = client.get("/api/search", params=asked | {"rerank": rerank}).raise_for_status().json()
        hits = index.search(asked["q"], ranking="embedding", min_score=0.3, rerank=rerank)
        assert [hit["id"] for hit in page["hits"]] == hits.ids and 0 < page["total"] == hits.total < len(index)
        assert page["hits"][0]["score"] == pytest.approx(hits.scores[0], abs=1e-3)
    assert client.get("/api/search", params=asked | {"min_score": "nan"}).is_client_error
