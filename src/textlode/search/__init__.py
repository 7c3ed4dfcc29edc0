"""The query language, matching, rankings, snippets and facets."""
