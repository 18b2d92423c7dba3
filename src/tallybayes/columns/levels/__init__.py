"""What categories and numbers share: counts of a column's levels, and the evidence that follows from them."""
