//! `sweep.csv`. It is whole after every row, and several processes may add to it, taking turns by a lock.

use super::Shard;
use super::fingerprint::is_fingerprint;
use crate::export::rows::{append, line};
use crate::export::{cannot_write, write_atomically};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The columns after the measurements.
const TRAILING: [&str; 3] = ["run", "status", "error"];

/// Each cell under the name of its column.
type Row = Vec<(String, String)>;

pub struct Table {
    folder: PathBuf,
    /// The columns before the measurements.
    leading: Vec<String>,
    /// What `sweep.txt` holds for as long as the table is this sweep's.
    fingerprint: String,
    shard: Shard,
    /// On a network, a file's lock may not tell the threads of one process apart.
    thread_lock: Mutex<()>,
}

impl Table {
    pub fn new(folder: &Path, leading: Vec<String>, fingerprint: String, shard: Shard) -> Self {
        Self { folder: folder.into(), leading, fingerprint, shard, thread_lock: Mutex::default() }
    }

    pub fn file(&self) -> PathBuf {
        self.folder.join("sweep.csv")
    }

    fn fingerprint_file(&self) -> PathBuf {
        self.folder.join("sweep.txt")
    }

    fn with_lock<T>(&self, job: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
        let _guard = crate::sync::lock(&self.thread_lock);
        let path = self.folder.join(".sweep.lock");
        let lock = File::create(&path).map_err(|cause| cannot_write(&path, cause))?;
        if lock.lock().is_err() {
            self.check_only_shard()?;
        }
        job()
    }

    /// Without locks, shards cannot take turns. The first to come leaves its number, and the others are refused.
    fn check_only_shard(&self) -> Result<(), String> {
        let Shard { number, count } = self.shard;
        let path = self.folder.join(".sweep.shard");
        if count == 1 {
            return Ok(());
        }
        let own = format!("{number}/{count}");
        let marked = File::create_new(&path).and_then(|file| append(&file, own.as_bytes()));
        match marked.and(Ok(own.clone())).or_else(|_| std::fs::read_to_string(&path)) {
            Ok(first) if first == own => Ok(()),
            Ok(_) => Err(cannot_write(
                &self.folder,
                "another shard has used it, and its file system has no locks; give each shard a folder of its own",
            )),
            Err(cause) => Err(cannot_write(&path, cause)),
        }
    }

    /// Does a job on the table, unless another sweep has been started in the folder since.
    fn change(&self, job: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
        self.with_lock(|| {
            match std::fs::read(self.fingerprint_file()).is_ok_and(|stamp| stamp == self.fingerprint.as_bytes()) {
                true => job(),
                false => Err(cannot_write(&self.file(), "another sweep has taken it over; give --out another folder")),
            }
        })
    }

    /// The runs that are done already. The rows of a sweep with another fingerprint are moved aside.
    pub fn open(&self) -> Result<HashSet<usize>, String> {
        std::fs::create_dir_all(&self.folder).map_err(|cause| cannot_write(&self.folder, cause))?;
        self.with_lock(|| {
            let file = self.file();
            let stamp = self.fingerprint_file();
            let old = std::fs::read_to_string(&stamp).unwrap_or_default();
            if let Some(foreign) = [&stamp, &file].into_iter().find(|path| !is_fingerprint(&old) && path.exists()) {
                let cause = "Pliant has no record of writing it; move it, or give --out another folder";
                return Err(cannot_write(foreign, cause));
            }
            let is_same = old == self.fingerprint;
            let rows = is_same.then(|| self.read().ok()).flatten();
            if rows.is_none() && file.exists() {
                let mut names = (1..).map(|number| self.folder.join(format!("sweep-earlier-{number}.csv")));
                let aside = names.find(|path| !path.exists()).unwrap_or_default();
                std::fs::rename(&file, &aside).map_err(|cause| cannot_write(&aside, cause))?;
            }
            let rows = rows.unwrap_or_default();
            write_atomically(&stamp, self.fingerprint.as_bytes())?;
            self.write(&rows)?;
            let is_done = |row: &Row| row.iter().any(|cell| cell.0 == "status" && cell.1 == "done");
            Ok(rows.iter().filter(|(_, row)| is_done(row)).map(|(&run, _)| run).collect())
        })
    }

    /// A failed run has its cause and no measurements, so that none passes for a result.
    pub fn add(&self, run: usize, leading: Vec<String>, outcome: Result<Row, String>) -> Result<(), String> {
        let (measured, status, error) = match outcome {
            Ok(measured) => (measured, "done", String::new()),
            Err(error) => (Vec::new(), "failed", error),
        };
        let trailing = TRAILING.map(String::from).into_iter().zip([(run + 1).to_string(), status.into(), error]);
        // A varied path may also be a measurement's name, such as `beam.dt`.
        let measured = measured.into_iter().map(|(name, value)| match self.leading.contains(&name) {
            true => (name + ".measured", value),
            false => (name, value),
        });
        let row: Row = self.leading.iter().cloned().zip(leading).chain(measured).chain(trailing).collect();
        self.change(|| {
            let path = self.file();
            let failed = |cause: std::io::Error| cannot_write(&path, cause);
            let file = File::options().read(true).write(true).open(&path).map_err(failed)?;
            let header = csv::Reader::from_reader(BufReader::new(&file)).headers().cloned().unwrap_or_default();
            let known: HashSet<&str> = header.iter().collect();
            if row.iter().all(|cell| known.contains(cell.0.as_str())) {
                return append(&file, &laid_out(&row, header.iter())).map_err(failed);
            }
            // Windows refuses to replace a file that is open.
            drop(file);
            let mut rows = self.read()?;
            rows.insert(run, row);
            self.write(&rows)
        })
    }

    /// Puts the rows in the order of their runs.
    pub fn sort(&self) -> Result<(), String> {
        self.change(|| self.write(&self.read()?))
    }

    /// The newest row of each run, without its empty cells.
    fn read(&self) -> Result<BTreeMap<usize, Row>, String> {
        let path = self.file();
        let unreadable = |cause: &dyn std::fmt::Display| format!("error: cannot read {}: {cause}", path.display());
        let mut bytes = std::fs::read(&path).map_err(|cause| unreadable(&cause))?;
        // A power cut may leave half a line.
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        let mut reader = csv::Reader::from_reader(&bytes[..]);
        let header = reader.headers().map_err(|cause| unreadable(&cause))?.clone();
        let row = |record: csv::Result<csv::StringRecord>| {
            let record = record.map_err(|cause| unreadable(&cause))?;
            let cells = header.iter().zip(&record).filter(|cell| !cell.1.is_empty());
            let row: Row = cells.map(|(name, value)| (name.into(), value.into())).collect();
            let run =
                row.iter().find(|cell| cell.0 == "run").and_then(|cell| cell.1.parse::<usize>().ok()?.checked_sub(1));
            Ok((run.ok_or_else(|| unreadable(&"a row has no `run`"))?, row))
        };
        reader.records().map(row).collect()
    }

    /// With every column that any row has.
    fn write(&self, rows: &BTreeMap<usize, Row>) -> Result<(), String> {
        let mut seen: HashSet<&str> = TRAILING.into();
        let names = self.leading.iter().chain(rows.values().flatten().map(|cell| &cell.0)).map(String::as_str);
        let header: Vec<&str> = names.filter(|name| seen.insert(name)).chain(TRAILING).collect();
        let lines = rows.values().flat_map(|row| laid_out(row, header.iter().copied()));
        Ok(write_atomically(&self.file(), &line(&header).into_iter().chain(lines).collect::<Vec<_>>())?)
    }
}

fn laid_out<'a>(row: &Row, header: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let cells: HashMap<&str, &str> = row.iter().map(|(name, value)| (&**name, &**value)).collect();
    line(header.map(|name| cells.get(name).copied().unwrap_or_default()))
}
