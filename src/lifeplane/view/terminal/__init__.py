"""The viewer for terminals. Only `app` and `widgets` need Textual."""
