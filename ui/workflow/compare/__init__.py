"""KAER in a project. Only `tasks`, which runs in background jobs, loads a model; pages read what it stored."""
