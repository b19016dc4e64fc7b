"""What a run keeps on disk: its records and checkpoints, until and after MLflow has them."""
