"""Where islands run: in this process or on Ray actors. Only this package imports Ray."""
