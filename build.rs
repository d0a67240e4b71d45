//! Rebuilds when a file is added to a folder that the binary embeds.

fn main() {
    for folder in ["migrations", "public", "style"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
