"""The report on a simulation, and answers to follow-up questions."""
