"""The fields in which a record keeps the words of what wrapped it, such as a chat or a feed."""

GROUP = "group_name"  # the wrapper's name, which each of its records has
OTHER_TEXT = "other_text"  # words that no other field makes searchable
GROUP_NAMES = ("title", "name", "sitename", "subject")  # where a wrapper has its name
