"""One module per page, or part of one. A screen reads top to bottom and computes nothing."""
