"""Induces the Key Attribute Tree."""
