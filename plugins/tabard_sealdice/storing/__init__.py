"""Putting a staged copy in the store and the data folder, without undoing anything that was done here."""
