"""The sizes past which the program refuses a job."""

MAX_HOURS = 12
MAX_CHANNELS = 32
MIN_RATE = 1_000
MAX_RATE = 384_000
MAX_COMPONENTS = 256
MAX_SOURCES = 512  # of one version
MAX_STEPS = 256
MAX_UNMIXED_CHANNELS = 8
