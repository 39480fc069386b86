"""The generated stubs of `proto/choicebo/v1`."""
