"""The Compare workspace. Apart from its menu, it is imported only when it is first opened."""
