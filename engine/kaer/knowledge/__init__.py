"""What KAER adds to a record's text: the semantic type of each column, and the type of each thing that a cell names."""
