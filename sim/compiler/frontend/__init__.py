"""Metal source to optimised IR, through clang."""
