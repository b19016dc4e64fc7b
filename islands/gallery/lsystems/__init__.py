"""L-systems, and the plants that grow from them."""
