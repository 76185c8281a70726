"""Finds the candidates: the pairs of records that are worth comparing."""
