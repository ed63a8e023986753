"""The text in a column of CSV, TSV, JSON Lines or Parquet."""
