"""Which tiles run where."""
