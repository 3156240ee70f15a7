"""The simulation: the round loop, what each agent sees, and interviews."""
