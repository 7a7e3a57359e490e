//! Where the helper module goes, and how each file loads it.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::Unit;
use crate::fix::Layout;

pub(super) struct Home {
    pub path: PathBuf,
    /// Its name for `require`.
    module: String,
}

fn common_folder<'a>(files: impl Iterator<Item = &'a Path>) -> Option<&'a Path> {
    files
        .filter_map(Path::parent)
        .reduce(|a, b| a.ancestors().find(|ancestor| b.starts_with(ancestor)).unwrap_or(a))
}

fn dotted(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(".")
}

/// The folder from which most files are required, to judge by the names that the files give each other.
fn source_root(units: &[Unit]) -> Option<&Path> {
    let required: HashSet<_> =
        units.iter().flat_map(|unit| &unit.checked.requires).map(|name| name.replace('/', ".")).collect();
    let mut votes = HashMap::<&Path, usize>::default();
    for file in units.iter().map(|unit| &unit.location.real) {
        let module =
            if file.ends_with("init.lua") { file.parent()?.to_owned() } else { file.with_extension("") };
        let is_root =
            |root: &&Path| module.strip_prefix(root).is_ok_and(|name| required.contains(&dotted(name)));
        file.ancestors().skip(1).filter(is_root).for_each(|root| *votes.entry(root).or_default() += 1);
    }
    votes.into_iter().max_by_key(|&(root, count)| (count, std::cmp::Reverse(root))).map(|(root, _)| root)
}

impl Home {
    /// Beside the project's own modules, and inside their package if they have one. `existing` lists the helper
    /// modules among its files.
    pub fn choose(units: &[Unit], existing: &[PathBuf], name: &str) -> Option<Self> {
        let (root, file_name) = (source_root(units), format!("{name}.lua"));
        let files = units
            .iter()
            .map(|unit| &*unit.location.real)
            .filter(|file| root.is_none_or(|root| file.starts_with(root)));
        let known = existing.iter().find(|path| path.ends_with(&file_name)).and_then(|path| path.parent());
        let folder = known.or(common_folder(files))?;
        let outside_packages = || folder.ancestors().find(|ancestor| !ancestor.join("init.lua").is_file());
        let root = root.filter(|root| folder.starts_with(root)).or_else(outside_packages)?;
        Some(Self {
            module: dotted(&folder.strip_prefix(root).ok()?.join(name)),
            path: folder.join(file_name),
        })
    }

    /// The expression with which `file` loads it.
    pub fn import(&self, file: &Path, layout: &Layout) -> String {
        let quoted = |text: &str| {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        let way = file
            .ancestors()
            .skip(1)
            .enumerate()
            .find_map(|(ups, folder)| Some((ups, self.path.strip_prefix(folder).ok()?)));
        match way.filter(|_| layout.is_script) {
            Some((ups, down)) => {
                let down = down.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
                format!(
                    r#"dofile((debug.getinfo(1, "S").source:match("^@(.*[/\\])") or "") .. {})"#,
                    quoted(&("../".repeat(ups) + &down))
                )
            }
            None => format!("require({})", quoted(&self.module)),
        }
    }
}
