"""Speed and memory, side by side with Splink, dedupe and Magellan."""
