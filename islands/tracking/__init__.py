"""The record in MLflow. Only this package imports it, and a run does so in another process."""
