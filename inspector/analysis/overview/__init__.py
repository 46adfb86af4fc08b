"""All sessions together: what is kept of each review, its sums, and the problems that recur."""
