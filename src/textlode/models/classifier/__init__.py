"""``Classifier``, its labels, and each way in which it learns."""
