"""The front ends that runtimes call. `shipped/` has the code that runs inside a runtime."""
