"""From tables to records, with each compared value cleaned."""
