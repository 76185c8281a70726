"""From a few labels to a Key Attribute Tree."""
