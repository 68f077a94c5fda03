"""The tables behind heat maps, execution histories and pictures. Only runs with detail store them."""
