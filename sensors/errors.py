"""The one exception that hippocam raises for a fault its user can put right."""


class HippocamError(Exception):
    """Bad input, or a memory or model that can't be used. The message is one line and names the cause."""
