"""What a study is after: a merit to raise, under chance constraints."""
