"""Documents as Arrow tables: their cells, ids and text, their partitions, and writing them out."""
