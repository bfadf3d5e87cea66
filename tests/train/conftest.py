import os

# The tests compare bytes, which a GPU does not repeat.
os.environ.setdefault("ACCELERATE_USE_CPU", "true")
