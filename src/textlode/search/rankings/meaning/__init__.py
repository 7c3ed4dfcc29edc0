"""Rankings that find documents without the query's words, by latent spaces and embeddings."""
