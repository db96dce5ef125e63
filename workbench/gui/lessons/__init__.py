"""The Lessons workspace, and the drawing of figures on screen, in PNG and in SVG."""
