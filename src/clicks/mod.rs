//! Recording clicks.
