"""From verdicts on pairs to matches and clusters."""
