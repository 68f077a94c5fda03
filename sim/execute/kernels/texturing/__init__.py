"""The texture unit and the pixel back end: what they compute, and which memory they touch."""
