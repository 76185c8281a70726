"""How good the matches are: scores, the check sample and its intervals."""
