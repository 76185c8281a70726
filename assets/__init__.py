"""The logo and the synthetic samples, shipped as package data."""
