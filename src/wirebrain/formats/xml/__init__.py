"""Brains as XML, for people to read and write."""
