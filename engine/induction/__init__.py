"""Stage 5: inducing the Key Attribute Tree."""
