"""Reading the tables of users."""
