"""KAER on the published splits of the Magellan sets. See docs/kaer.md."""
