"""Pictures, as Matplotlib figures that no global setting has touched."""
