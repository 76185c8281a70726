"""What passes between the stages: tables, records, pairs and labels."""
