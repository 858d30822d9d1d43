"""The examples from which reconstruction is learned: changed copies of jaws, and pictures of them."""
