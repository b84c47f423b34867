"""Pictures and viewers: image files, the terminal, the browser and the notebook."""
