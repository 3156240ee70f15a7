"""Casting: the stages that turn a seed into an ontology, a graph and a cast of personas."""
