"""Entries that anyone can recompute, and the site that is built from them."""
