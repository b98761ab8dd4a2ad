"""The door of an ordinary QQ account, which a client logs in. OneBot and Milky each supply a `Client`."""
