"""What more than one school uses."""
