//! Reading clicks.
