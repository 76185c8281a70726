"""The tabs of the Results page that show one list of things: clusters, merged records, changes and look-up."""
