"""The shared store: standalone Redis or Valkey, Sentinel, or Cluster."""
