"""The choicebo service: study logs and rules, stores, workers, transports and commands."""
