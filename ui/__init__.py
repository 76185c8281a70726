"""The web app and the command line, both thin over `ui.workflow`."""
