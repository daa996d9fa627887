"""The ``tutor`` suite: routing, and faithfulness to the retrieved passages."""
