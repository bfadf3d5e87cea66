"""The release. Results in `work/` are keyed by it, so none outlives the code that made it."""

VERSION = "0.2.0"
