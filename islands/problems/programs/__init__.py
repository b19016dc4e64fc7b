"""Problems whose solutions are expression trees."""
