"""What users pass, checked and packed for the kernels."""
