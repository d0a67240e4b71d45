//! Clicks on the local disk, where they outlast a crash or a database outage.
//!
//! A file is one batch, named by its id. It holds frames: a length and a CRC-32, both little-endian, then clicks.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use uuid::Uuid;

use super::batch::BatchId;

const EXTENSION: &str = "clicks";
const HEADER_BYTES: usize = 8;
/// A file is read whole, so this bounds memory.
const MOST_BYTES_PER_FILE: u64 = 11 << 20;
/// A file that has outgrown this is kept open for longer, so that each link's totals are updated for more clicks at once.
const HEAVY_BYTES: u64 = 1 << 20;
const HEAVY_FILE_AGE: Duration = Duration::from_millis(2500);

pub struct Spool {
    folder: PathBuf,
    most_bytes: u64,
    /// Every file with its size, each run's in order.
    files: BTreeMap<BatchId, u64>,
    /// The id of the file that is being written, or will be next.
    current: BatchId,
    writing: Option<(File, Instant)>,
}

impl Spool {
    pub fn open(folder: PathBuf, most_bytes: u64) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if let Some(id) = id_of(&entry.path()) {
                files.insert(id, entry.metadata()?.len());
            }
        }
        Ok(Self { folder, most_bytes, files, current: BatchId { run: Uuid::new_v4(), number: 1 }, writing: None })
    }

    pub fn bytes(&self) -> u64 {
        self.files.values().sum()
    }

    pub fn append(&mut self, records: &[u8]) -> io::Result<()> {
        let frame = [&(records.len() as u32).to_le_bytes(), &crc32fast::hash(records).to_le_bytes(), records].concat();
        if self.bytes() + frame.len() as u64 > self.most_bytes {
            return Err(io::Error::other("it has reached WAYPOST_SPOOL_SIZE"));
        }
        let path = self.path(self.current);
        let (file, _) = match &mut self.writing {
            Some(file) => file,
            none => none.insert((File::options().append(true).create_new(true).open(path)?, Instant::now())),
        };
        let written = file.write_all(&frame);
        let size = self.files.entry(self.current).or_default();
        // Nothing can be read after a torn frame, so it is cut off, or else it ends the file.
        let is_torn = written.is_err() && file.set_len(*size).is_err();
        *size += if written.is_ok() { frame.len() as u64 } else { 0 };
        if is_torn || *size >= MOST_BYTES_PER_FILE {
            self.seal();
        }
        written
    }

    /// Ends the current file, which makes it a batch.
    pub fn seal(&mut self) {
        if self.writing.take().is_some() {
            self.current.number += 1;
        }
    }

    pub fn seal_if_due(&mut self) {
        let is_heavy = self.files.get(&self.current).is_some_and(|size| *size > HEAVY_BYTES);
        if !is_heavy || self.writing.as_ref().is_some_and(|(_, opened)| opened.elapsed() >= HEAVY_FILE_AGE) {
            self.seal();
        }
    }

    pub fn next_sealed(&self) -> Option<(BatchId, PathBuf)> {
        self.files.keys().find(|id| **id != self.current).map(|id| (*id, self.path(*id)))
    }

    pub fn remove(&mut self, id: BatchId) -> io::Result<()> {
        self.files.remove(&id);
        fs::remove_file(self.path(id))
    }

    fn path(&self, id: BatchId) -> PathBuf {
        self.folder.join(format!("{}_{}.{EXTENSION}", id.run, id.number))
    }
}

fn id_of(path: &Path) -> Option<BatchId> {
    let (run, number) = path.file_name()?.to_str()?.strip_suffix(EXTENSION)?.strip_suffix('.')?.split_once('_')?;
    Some(BatchId { run: run.parse().ok()?, number: number.parse().ok()? })
}

/// The contents of a file's frames, up to the first that is torn. They are joined in place, since a file is large.
pub fn records(mut file: Vec<u8>) -> Vec<u8> {
    let (mut read, mut kept) = (0, 0);
    while let Some(length) = whole_frame(&file[read..]) {
        file.copy_within(read + HEADER_BYTES..read + HEADER_BYTES + length, kept);
        (read, kept) = (read + HEADER_BYTES + length, kept + length);
    }
    file.truncate(kept);
    file
}

/// The length of the first frame's content, unless it is torn.
fn whole_frame(bytes: &[u8]) -> Option<usize> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (checksum, rest) = rest.split_first_chunk()?;
    let records = rest.get(..u32::from_le_bytes(*length) as usize)?;
    (crc32fast::hash(records) == u32::from_le_bytes(*checksum)).then_some(records.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        clicks::{Click, click},
        testing::seeded,
    };

    #[test]
    fn a_file_cut_anywhere_gives_up_its_whole_frames() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::open(folder.path().into(), 1000).unwrap();
        spool.append(b"first").unwrap();
        spool.append(b"second").unwrap();
        let (_, path) = Spool::open(folder.path().into(), 1000).unwrap().next_sealed().unwrap();
        let mut file = fs::read(path).unwrap();
        for length in 0..=file.len() {
            let whole = ["", "first", "firstsecond"][usize::from(length >= 13) + usize::from(length == 27)];
            assert_eq!(records(file[..length].to_vec()), whole.as_bytes());
        }
        file[25] ^= 1;
        assert_eq!(records(file), b"first");
    }

    #[test]
    fn a_full_spool_refuses_until_it_is_drained() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::open(folder.path().into(), 20).unwrap();
        spool.append(b"first").unwrap();
        assert!(spool.append(b"second").is_err());
        spool.seal();
        spool.remove(spool.next_sealed().unwrap().0).unwrap();
        spool.append(b"second").unwrap();
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn a_damaged_file_gives_up_only_clicks_that_were_written(
            clicks in prop::collection::vec((any::<i64>(), ".{0,9}"), 1..5),
            place: prop::sample::Index,
            damage: Vec<u8>,
        ) {
            let folder = tempfile::tempdir().unwrap();
            let mut spool = Spool::open(folder.path().into(), 1 << 20).unwrap();
            let clicks = Vec::from_iter(clicks.iter().map(|(at, text)| {
                Click { workspace: 1.into(), link: 1.into(), at: *at, visitor: 0, is_bot: false, values: [text; _] }
            }));
            clicks.iter().for_each(|click| spool.append(&postcard::to_vec(click).unwrap()).unwrap());
            let mut file = fs::read(spool.path(spool.current)).unwrap();
            let place = place.index(file.len());
            file.splice(place..place, damage.iter().copied());

            let whole = records(file);
            let found: Vec<Click<'_>> = click::records(&whole).map(|(_, click)| click).collect();
            prop_assert!(clicks.starts_with(&found) && (!damage.is_empty() || found == clicks));
            prop_assert!(click::records::<Click<'_>>(&damage).all(|(offset, _)| offset < damage.len()));
        }
    }
}
