"""Tables in, rules and decisions out."""
