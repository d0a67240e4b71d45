//! What a request says about its visitor.
