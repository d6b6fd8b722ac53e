"""The file of an `Index`."""
