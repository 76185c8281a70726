"""Applies a rule set to tables that no one machine holds, by running the engine's own stages on parts of them.

`plan` lists the steps. Each is a set of independent tasks that read from and write to a shared folder, the shelf.
"""
