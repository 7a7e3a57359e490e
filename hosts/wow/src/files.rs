//! What loading an add-on comes to: its manifest's files, and all that their XML includes.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::addons::AddOn;
use crate::xml::{self, Element};
use crate::{Options, paths};

/// Files that include each other twice over could otherwise go on for ever.
const MAX_FILES: usize = 100_000;
const MAX_NESTING: usize = 100;

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    /// The path that the game would show.
    pub name: String,
    /// The file that it is, or is in.
    pub path: PathBuf,
    /// The place in the manifest of the file that has led to it.
    pub entry: usize,
}

#[derive(Debug)]
pub enum Action {
    File,
    /// An element `Script` with code in it.
    Code(Element),
    Widget(Element),
    Problem(String),
}

struct Walk<'a> {
    addon: &'a AddOn,
    libraries: &'a [PathBuf],
    /// The XML files that are being read.
    including: Vec<PathBuf>,
    files: usize,
    entry: usize,
    steps: Vec<Step>,
}

/// A folder, and its path as the game would show it.
#[derive(Clone)]
struct Place {
    folder: PathBuf,
    shown: Vec<String>,
}

pub fn steps(addon: &AddOn, options: &Options) -> Vec<Step> {
    let mut walk = Walk {
        addon,
        libraries: &options.libraries,
        including: Vec::new(),
        files: 0,
        entry: 0,
        steps: Vec::new(),
    };
    let (root, manifest) = (walk.root(), format!("{}.toc", addon.name));
    for (entry, file) in addon.manifest.files.iter().enumerate() {
        walk.entry = entry;
        walk.add(&file.path, &root, &manifest);
    }
    walk.steps
}

impl Walk<'_> {
    fn push(&mut self, action: Action, path: &Path, name: String) {
        self.steps.push(Step { action, name, path: path.into(), entry: self.entry });
    }

    fn root(&self) -> Place {
        Place {
            folder: self.addon.folder.clone(),
            shown: ["Interface", "AddOns", &self.addon.name].map(Into::into).into(),
        }
    }

    /// The file at `parts`, beside the file that names it, else from the add-on's root, else among the libraries.
    fn find(&self, parts: &[&[u8]], beside: &Place) -> Option<(PathBuf, Vec<String>)> {
        let root = self.root();
        let is_absolute = parts.len() > root.shown.len()
            && root.shown.iter().zip(parts).all(|(shown, part)| part.eq_ignore_ascii_case(shown.as_bytes()));
        let parts = if is_absolute { &parts[root.shown.len()..] } else { parts };
        let own =
            [beside, &root].into_iter().find_map(|place| Some((paths::file(&place.folder, parts)?, place)));
        let (path, place) = own.or_else(|| {
            Some((self.libraries.iter().find_map(|folder| paths::in_library(folder, parts))?, beside))
        })?;
        let mut shown = place.shown.clone();
        for part in parts {
            if part == b".." { drop(shown.pop()) } else { shown.push(part.to_str_lossy().into_owned()) }
        }
        Some((path, shown))
    }

    /// Adds the file that `source` names.
    fn add(&mut self, written: &[u8], beside: &Place, source: &str) {
        self.files += 1;
        let problem = match self.find(&paths::components(written), beside) {
            _ if self.files > MAX_FILES => return,
            _ if self.files == MAX_FILES => format!("{source}: the add-on loads too many files"),
            None => format!("{source}: cannot find {}", written.as_bstr()),
            Some((path, shown)) if !path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("xml")) => {
                return self.push(Action::File, &path, shown.join("/"));
            }
            Some((path, shown)) => match self.include(&path, &shown) {
                Ok(()) => return,
                Err(problem) => format!("{}:{problem}", shown.join("/")),
            },
        };
        self.push(Action::Problem(problem), &beside.folder, source.into());
    }

    fn include(&mut self, path: &Path, shown: &[String]) -> Result<(), String> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.into());
        if self.including.contains(&identity) {
            return Err(" the file includes itself".into());
        } else if self.including.len() == MAX_NESTING {
            return Err(format!(" files are included more than {MAX_NESTING} deep"));
        }
        let text = paths::read_text(path).map_err(|error| format!(" {error}"))?;
        let root = xml::parse(&text).map_err(|error| error.to_string())?;
        // Key bindings are no part of the interface.
        let elements = if root.tag.eq_ignore_ascii_case("Ui") { root.children } else { Vec::new() };
        let beside =
            Place { folder: path.with_file_name(""), shown: shown[..shown.len().saturating_sub(1)].into() };
        self.including.push(identity);
        for element in elements {
            let name = shown.join("/");
            match (&*element.tag.to_lowercase(), element.attribute("file")) {
                ("script" | "include", Some(file)) => {
                    self.add(file, &beside, &format!("{name}:{}", element.line))
                }
                ("script" | "include", None) => self.push(Action::Code(element), path, name),
                _ => self.push(Action::Widget(element), path, name),
            }
        }
        self.including.pop();
        Ok(())
    }
}
