"""What the columns are: ids, types, and which belong together."""
