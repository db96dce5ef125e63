"""General widgets and the theme. They know nothing of sessions."""
