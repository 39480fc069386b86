"""The simulated processes on which one recipe is sought, and the judges of their parts."""
