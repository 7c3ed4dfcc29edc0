"""A web page's text, title, headings and links. Parser processes import this, so it imports no Arrow."""
