"""Separation Workbench: take a recording apart, group the parts by ear, export the stems."""

__version__ = "0.1.0"
