"""The island model: islands, topology, migration and stopping. Nothing here does I/O."""
