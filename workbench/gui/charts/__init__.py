"""Every chart in the program, drawn with pyqtgraph from the plain data of `display/figures.py`.

Show figures in a `view.ChartView`, and write them to a file with `export.save_figures`.
"""
