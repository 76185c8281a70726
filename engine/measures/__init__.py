"""Measures turn a pair of records into numbers. Missing is NaN, never 0."""
