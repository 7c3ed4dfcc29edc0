"""What a search returns: hits, snippets, concordances, facets and explanations."""
