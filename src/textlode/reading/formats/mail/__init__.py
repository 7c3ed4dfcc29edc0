"""E-mail: one document a message, whose text is its subject, its body and that of its attachments."""
