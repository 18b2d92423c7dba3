"""The text column: sparse counts (`cells`), their weights (`formulas`, `weights`), and their reasons."""
