//! Black-box tests of the two programs.
