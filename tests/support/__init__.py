"""What the tests share: transcripts, the real process, and stand-ins for the services it talks to."""
