"""The command line: each module parses, calls a `KnowledgeBase` method and prints."""
