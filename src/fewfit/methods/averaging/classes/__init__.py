"""What the default classifier adds to the average: probabilities, and telling a row of no known class."""
