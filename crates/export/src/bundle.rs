//! Builds the bundle and keeps it up to date.
//!
//! Each version of the exporter and the weights has its own folder under `bundles/`, so that two checkouts never
//! overwrite each other's, and a running daemon's files never change.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use wilco_infer::bundle::{Bundle, Entry, MANIFEST_FILE, Manifest, sha256_hex};
use wilco_infer::cache;
use wilco_infer::contract::{CONTRACTS, Contract, Port};

use crate::download::lock;
use crate::{Error, ensure_runtime};

/// How many of the most recently used bundles stay in the cache.
const KEPT_BUNDLES: usize = 6;

/// Each of these adds one model's files.
const EXPORTERS: &[Exporter] = &[crate::sight::export, crate::translator::export, crate::navigator::export];

type Exporter = fn(&mut BundleWriter) -> Result<(), Error>;

/// Gets ONNX Runtime, builds the bundle if it is missing, damaged or out of date, and returns its folder. It also
/// becomes the bundle that the daemon finds by default.
pub fn ensure_bundle() -> Result<PathBuf, Error> {
    ensure_runtime()?;
    let (cache, link) = (cache::folder()?, cache::current_bundle()?);
    let relative = Path::new("bundles").join(fingerprint());
    let folder = cache.join(&relative);
    let _lock = lock(&link)?;
    if Bundle::open(&folder).and_then(|bundle| bundle.verify()).is_err() {
        // The manifest is written last, so an interrupted build is not taken for a bundle.
        let mut writer = BundleWriter::create(&folder)?;
        EXPORTERS.iter().try_for_each(|export| export(&mut writer))?;
        writer.finish()?;
    }
    File::open(&folder).and_then(|used| used.set_modified(SystemTime::now())).map_err(Error::at(&folder))?;
    relink(&link, &relative).map_err(Error::at(&link))?;
    prune(&cache.join("bundles")).map_err(Error::at(&cache))?;
    Ok(folder)
}

fn fingerprint() -> String {
    let inputs = format!("{} {:?} {CONTRACTS:?}", env!("WILCO_EXPORTER_FINGERPRINT"), Manifest::default());
    sha256_hex(inputs.as_bytes())[..16].to_owned()
}

/// Points `link` at `target` in one step.
fn relink(link: &Path, target: &Path) -> io::Result<()> {
    let staged = tempfile::Builder::new().make_in(link.with_file_name(""), |path| symlink(target, path))?;
    Ok(staged.persist(link)?)
}

fn prune(bundles: &Path) -> io::Result<()> {
    let mut folders = fs::read_dir(bundles)?.collect::<io::Result<Vec<_>>>()?;
    folders.sort_by_cached_key(|folder| Reverse(folder.metadata().and_then(|about| about.modified()).ok()));
    folders.iter().skip(KEPT_BUNDLES).try_for_each(|folder| fs::remove_dir_all(folder.path()))
}

/// Writes files into a folder, and then the manifest that makes it a bundle.
pub struct BundleWriter {
    folder: PathBuf,
    manifest: Manifest,
}

impl BundleWriter {
    pub fn create(folder: &Path) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        Ok(Self { folder: folder.to_owned(), manifest: Manifest::default() })
    }

    /// Starts with all the files of another bundle.
    pub fn copying(base: &Bundle, folder: &Path) -> Result<Self, Error> {
        let mut writer = Self::create(folder)?;
        for (file, Entry { inputs, outputs, .. }) in &base.manifest().files {
            let entry = Entry { inputs: inputs.clone(), outputs: outputs.clone(), ..Entry::default() };
            writer.add(file, &base.read(file)?, entry)?;
        }
        Ok(writer)
    }

    /// Adds what [`Graph::finish`](crate::graph::Graph::finish) made for `contract`.
    pub fn add_network(&mut self, contract: &Contract, onnx: &[u8]) -> Result<(), Error> {
        let describe = |ports: &[Port]| ports.iter().map(Port::to_string).collect();
        let (inputs, outputs) = (describe(contract.inputs), describe(contract.outputs));
        self.add(contract.file, onnx, Entry { inputs, outputs, ..Entry::default() })
    }

    /// Adds a file that is not a network, such as a tokenizer.
    pub fn add_file(&mut self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        self.add(file, bytes, Entry::default())
    }

    pub fn finish(self) -> Result<(), Error> {
        let path = self.folder.join(MANIFEST_FILE);
        let json = serde_json::to_vec_pretty(&self.manifest).map_err(Error::at(&path))?;
        fs::write(&path, json).map_err(Error::at(&path))
    }

    fn add(&mut self, file: &str, bytes: &[u8], entry: Entry) -> Result<(), Error> {
        let path = self.folder.join(file);
        fs::write(&path, bytes).map_err(Error::at(&path))?;
        self.manifest.files.insert(file.to_owned(), Entry { sha256: sha256_hex(bytes), ..entry });
        Ok(())
    }
}
