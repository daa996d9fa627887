"""Check on a board what one text calculates and claims. Nothing here makes a call."""
