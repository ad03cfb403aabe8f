"""The `learned` strategy: a small perceptron over every signal."""
