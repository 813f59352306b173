"""The Python interface: `KnowledgeBase`, made of one mixin per group of commands."""
