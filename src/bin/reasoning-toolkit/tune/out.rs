//! The file that `tune` writes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use reasoning_toolkit::Config;

pub struct Out<'a> {
    path: &'a Path,
    is_toml: bool,
}

impl<'a> Out<'a> {
    /// Finds now what would otherwise fail, or destroy one of the `inputs`, after all the runs.
    pub fn new(path: &'a Path, inputs: &[&PathBuf]) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !["json", "toml", "yaml", "yml"].contains(&extension.as_str()) {
            bail!("the name of --out must end in .json, .toml, .yaml or .yml");
        }
        let out = std::path::absolute(path)?;
        let folder = out.parent().unwrap_or(&out);
        for input in inputs {
            ensure!(
                !is_same(input, folder),
                "--out would become one of the examples in {}",
                input.display()
            );
            let inside =
                fs::read_dir(input).into_iter().flatten().flatten().map(|file| file.path());
            for file in inside.chain([input.to_path_buf()]) {
                ensure!(!is_same(&file, &out), "--out would overwrite {}", file.display());
            }
        }
        let failed = || format!("cannot write {}", path.display());
        ensure!(!out.is_dir(), "{}: it is a folder", failed());
        tempfile::tempfile_in(folder).with_context(failed)?;
        Ok(Self { path, is_toml: extension == "toml" })
    }

    pub fn text(&self, config: &Config) -> Result<String> {
        if !self.is_toml {
            // JSON is YAML too.
            return Ok(serde_json::to_string_pretty(config)? + "\n");
        }
        let keys = toml::to_string(config)
            .context("TOML cannot hold these settings, as it has no null; end --out in .json")?;
        // An empty file would be refused as a mistake.
        Ok(if keys.is_empty() { "# The defaults.\n".into() } else { keys })
    }

    pub fn write(&self, config: &Config) -> Result<()> {
        fs::write(self.path, self.text(config)?)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Also for a file that is still to be made, such as a new log.
fn is_same(one: &Path, other: &Path) -> bool {
    same_file::is_same_file(one, other)
        .unwrap_or_else(|_| place_of(one).is_some_and(|one| Some(one) == place_of(other)))
}

fn place_of(path: &Path) -> Option<PathBuf> {
    let mut path = std::path::absolute(path).ok()?;
    if let Ok(target) = fs::read_link(&path) {
        path.set_file_name(target);
    }
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
