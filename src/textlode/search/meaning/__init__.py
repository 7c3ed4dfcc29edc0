"""Rankings that find documents without the query's words, and the vectors that they keep with an index."""
