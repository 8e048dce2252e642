"""Compiled loops. They hold no policy, check every index, and release the GIL."""
