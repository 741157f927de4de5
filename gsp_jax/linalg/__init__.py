"""Linear algebra that needs only the product with a matrix."""
