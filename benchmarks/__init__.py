"""Speed and memory, always as a ratio to a peer in the same run. Run each with `python -m benchmarks.NAME`."""
