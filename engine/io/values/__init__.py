"""Dates, numbers and text as files spell them."""
