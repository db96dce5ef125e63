"""The Compare workspace. Nothing here is imported until it is first opened."""
