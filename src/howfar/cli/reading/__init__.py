"""Files of any format as tables. A line that could be data is never left out."""
