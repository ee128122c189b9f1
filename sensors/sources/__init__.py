"""Files, folders, bags, cameras and streams, read as timed frames.

Imports `data` and `ros`.
"""
