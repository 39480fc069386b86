"""`choicebo demo`: a whole study of a simulated process, against a real server."""
