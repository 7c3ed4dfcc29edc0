"""The built-in rules: addresses, links, phone numbers, dates and amounts, each whole or not at all."""
