"""The window. Widgets only show the document; every edit goes through `AppState`."""
