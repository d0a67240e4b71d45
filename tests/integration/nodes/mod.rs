//! Several nodes on one database, and the databases that they can grow onto.

mod citus;
mod replica;
mod sharing;
