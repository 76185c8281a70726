"""The rule set: the only thing that decides, and the ways to show and change it."""
