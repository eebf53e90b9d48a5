"""The Python API, with a file for each job that spans layers."""
