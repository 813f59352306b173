"""A user's files and databases, read into plain tables."""
