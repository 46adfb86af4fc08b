"""The configured tools and their servers, as the sessions of this process use them."""
