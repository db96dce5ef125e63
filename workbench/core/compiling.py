"""Whether numba is at work, as it is the first time that a machine uses a method.

Progress bars ask here, so that they need not load numba to know.
"""

NOTICE = "Compiling, only this once"
under_way = 0  # compilations, which nest
