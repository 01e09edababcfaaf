//! The folder of one row: a file for each episode, so that runs resume and shards merge by sharing or copying it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wilco_core::settings::Limits;

use super::outcome::Outcome;
use super::row::Row;
use crate::fit::replace;

/// The version of the folder's layout and of the report.
pub const FORMAT: u32 = 1;
const ROW_FILE: &str = "row.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub row: Row,
    pub gate: Limits,
    /// A hash of the row, the program, the bundle and any given files. Results with another one do not mix with these.
    pub fingerprint: String,
}

#[derive(Serialize, Deserialize)]
struct Filed {
    fingerprint: String,
    outcome: Outcome,
}

pub struct Folder {
    pub path: PathBuf,
    pub header: Header,
}

/// `None` if there is no such file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map_err(anyhow::Error::from).and_then(|bytes| Ok(Some(serde_json::from_slice(&bytes)?))),
    }
    .with_context(|| format!("cannot read {path:?}"))
}

impl Folder {
    pub fn create(path: PathBuf, header: Header) -> Result<Self> {
        fs::create_dir_all(path.join("episodes")).with_context(|| format!("cannot create {path:?}"))?;
        let known: Option<Header> = read(&path.join(ROW_FILE))?;
        ensure!(
            known.is_none_or(|known| known == header),
            "{path:?} has the results of other options, models or another build; give another --out"
        );
        replace(&path.join(ROW_FILE), &serde_json::to_vec_pretty(&header)?)?;
        Ok(Self { path, header })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let header: Header = read(&path.join(ROW_FILE))?
            .with_context(|| format!("{path:?} is not the --out folder of an evaluation"))?;
        ensure!(header.format == FORMAT, "{path:?} has format {}, and this program reads {FORMAT}", header.format);
        Ok(Self { path: path.to_owned(), header })
    }

    /// Relative to the folder. Picture 0 is the one from above.
    pub fn picture(number: u32, picture: usize) -> String {
        format!("episodes/{number:05}-{picture}.jpg")
    }

    fn outcome_path(&self, number: u32) -> PathBuf {
        self.path.join(format!("episodes/{number:05}.json"))
    }

    pub fn outcome(&self, number: u32) -> Result<Option<Outcome>> {
        let path = self.outcome_path(number);
        let filed: Option<Filed> = read(&path)?;
        ensure!(filed.iter().all(|filed| filed.fingerprint == self.header.fingerprint), "{path:?} is from another run");
        Ok(filed.map(|filed| filed.outcome))
    }

    /// The outcome goes last, so an episode that has one is whole.
    pub fn keep(&self, outcome: Outcome, jpegs: &[Vec<u8>]) -> Result<()> {
        for (picture, jpeg) in jpegs.iter().enumerate() {
            replace(&self.path.join(Self::picture(outcome.number, picture)), jpeg)?;
        }
        let path = self.outcome_path(outcome.number);
        replace(&path, &serde_json::to_vec(&Filed { fingerprint: self.header.fingerprint.clone(), outcome })?)
    }

    pub fn outcomes(&self) -> Result<Vec<Outcome>> {
        let wanted = self.header.row.episodes;
        let found: Vec<_> = (0..wanted).map(|number| self.outcome(number)).collect::<Result<_>>()?;
        if let Some(first) = found.iter().position(Option::is_none) {
            let count = found.iter().flatten().count();
            anyhow::bail!(
                "{:?} has {count} of {wanted} episodes; number {first} is the first that is missing",
                self.path
            );
        }
        Ok(found.into_iter().flatten().collect())
    }
}
