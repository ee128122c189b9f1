"""The torch side of the models that watch. A GPU runs these as they are, and a CPU runs them compiled."""
