"""The mail filter. A delivery agent starts it once for each message, so it imports very little."""
