"""The Beam transforms, their graph and its runner. No other package imports Beam."""
