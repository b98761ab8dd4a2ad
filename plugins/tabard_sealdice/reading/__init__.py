"""Reading SealDice's files into a staged copy. Nothing here touches the store or the source."""
