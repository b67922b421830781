"""What the black-box tests, the corpus check and the benchmark share."""
