"""General widgets and the theme. They do not depend on the session."""
