"""Filling the kernel cache in a process of its own, so that no first run waits for the compiler."""
