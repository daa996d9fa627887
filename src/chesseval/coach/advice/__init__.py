"""The ``advice`` suite: how good is the move that a model recommends?"""
