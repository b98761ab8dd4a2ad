"""The door to QQ through a Milky client."""
