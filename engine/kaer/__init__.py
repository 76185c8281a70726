"""KAER (Fang et al., 2023): a transformer that reads two records, with knowledge added, as the second opinion.

`model` is the way in. The matcher itself (`serialise`, `tokens`, `marks`, `sequences`, `batching`, `matcher`,
`training`) works on plain text and needs only NumPy, torch and transformers.
"""
