"""Files and Python values to documents. Each format is one module, imported only when such a file turns up."""
