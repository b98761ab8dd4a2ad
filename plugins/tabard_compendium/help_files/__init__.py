"""The operator's help files, in SealDice's formats, which `/lookup` searches with the compendium."""
