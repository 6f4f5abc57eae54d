"""The studio: a workbench in the browser. `server.serve` starts it."""
