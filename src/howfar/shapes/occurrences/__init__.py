"""Where patterns occur in a long text: a scan for their pieces, and then a close look."""
