"""Sending to the chats where no door is waiting for a reply: bridged chats, and a page's own."""
