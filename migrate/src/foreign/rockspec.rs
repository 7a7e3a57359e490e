//! Rockspecs: the versions of Lua that they allow, and the modules that they install.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use frontends::tree::{ExprId, ExprKind, Field, Span, StatementKind, Tree};
use frontends::{Constant, LoadOptions, ScriptStart};
use regex::Regex;
use semantics::{LuaVersion, Rules};

use crate::finding::Difference;
use crate::fix::{Fix, Patch, lua_string};
use crate::text::indentation;
use crate::view::read_settings;
use crate::{Finding, Pair, Rule};

pub(crate) struct Rockspec {
    pub package: Option<String>,
    /// The folder that its paths count from.
    pub base: PathBuf,
    /// The Lua files that it installs, by their names as modules.
    pub modules: Vec<(String, PathBuf)>,
    /// It installs all that it finds, with no list.
    finds_modules: bool,
}

/// The text of a rockspec, read for its literals.
struct Source<'a> {
    text: &'a [u8],
    tree: Tree,
}

impl<'a> Source<'a> {
    fn new(text: &'a [u8]) -> Result<Self, String> {
        let rules = Rules::new(LuaVersion::default(), false);
        let start =
            if let ScriptStart::At(start) = frontends::script_start(text, true, &rules) { start } else { 0 };
        let tree =
            Tree::parse(text, start, &LoadOptions::new(&rules, b"=")).map_err(crate::check::refusal)?;
        Ok(Self { text, tree })
    }

    fn span(&self, id: ExprId) -> Span {
        self.tree.span(self.tree[id].first, self.tree[id].last)
    }

    fn string(&self, id: ExprId) -> Option<&str> {
        let ExprKind::Literal(Constant::Str(text)) = self.tree[id].kind else { return None };
        str::from_utf8(self.tree.string(text)).ok()
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.tree.expressions.iter().flat_map(|expression| match &expression.kind {
            ExprKind::Table(fields) => &fields[..],
            _ => &[],
        })
    }

    /// Each item of its dependencies that names the rock `name`, with the constraints after that.
    fn dependencies(&self, name: &str) -> impl Iterator<Item = (ExprId, &str)> {
        let items = self.tree.main.statements.iter().find_map(|statement| match &statement.kind {
            StatementKind::Assign { targets, values }
                if self.text[self.span(targets[0]).range()] == *b"dependencies"
                    && let ExprKind::Table(items) = &self.tree[values[0]].kind =>
            {
                Some(items)
            }
            _ => None,
        });
        items.into_iter().flatten().filter(|field| field.key.is_none()).filter_map(move |field| {
            let (own, constraints) = self.string(field.value)?.trim().split_at_checked(name.len())?;
            own.eq_ignore_ascii_case(name).then_some(())?;
            let is_whole_name = constraints.is_empty() || constraints.starts_with([' ', '<', '>', '=', '~']);
            is_whole_name.then_some((field.value, constraints))
        })
    }

    /// Puts a field before the one that starts at token `first`, laid out like it.
    fn add_before(&self, first: u32, field: &str, patch: &mut Patch) {
        let start = self.tree.tokens[first as usize].start;
        let newline = if self.text.contains(&b'\r') { "\r\n" } else { "\n" };
        let gap =
            indentation(self.text, start).map_or(b" ".into(), |spaces| [newline.as_bytes(), spaces].concat());
        patch.insert(start, [field.as_bytes(), b",", &gap].concat());
    }
}

static CONSTRAINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([<>=~!]*)\s*([0-9][0-9.]*)").expect("it is valid"));

/// Whether a version of Lua meets constraints such as `>= 5.1, < 5.4`.
fn allows(constraints: &str, version: LuaVersion) -> bool {
    let own = version.to_string();
    CONSTRAINT.captures_iter(constraints).all(|constraint| {
        let number = &constraint[2];
        // LuaRocks knows Lua by its first two numbers.
        let order =
            (*own).cmp(number.strip_suffix(".0").filter(|short| short.contains('.')).unwrap_or(number));
        match &constraint[1] {
            ">=" => order.is_ge(),
            ">" => order.is_gt(),
            "<=" => order.is_le(),
            "<" => order.is_lt(),
            "~=" | "!=" => order.is_ne(),
            "~>" => own.starts_with(number) || number.starts_with(&own),
            _ => order == Ordering::Equal,
        }
    })
}

impl Pair {
    pub(crate) fn check_rockspec(&self, text: &[u8]) -> Result<Vec<Finding>, String> {
        let source = Source::new(text)?;
        let refusals =
            source.dependencies("lua").filter(|(_, constraints)| !allows(constraints, self.new.version));
        Ok(refusals.map(|(item, constraints)| self.refusal(text, source.span(item), constraints)).collect())
    }

    /// The string at `span` has `constraints` that rule out the new version.
    fn refusal(&self, text: &[u8], span: Span, constraints: &str) -> Finding {
        let [old, new] = [self.old.version, self.new.version];
        let is_allowed = |version: &LuaVersion| {
            *version == new || (!self.drops_old && (*version == old || allows(constraints, *version)))
        };
        let allowed: Vec<_> = <LuaVersion as strum::IntoEnumIterator>::iter().filter(is_allowed).collect();
        let range = match allowed[..] {
            [first, ..]
                if !self.drops_old && !constraints.contains(['<', '~']) && constraints.contains('>') =>
            {
                format!("lua >= {first}")
            }
            [first, .., last] => format!("lua >= {first}, <= {last}"),
            _ => format!("lua ~> {new}"),
        };
        let quote = if text[span.start as usize] == b'\'' { '\'' } else { '"' };
        let difference = Difference::certain(Rule::Rockspec, "can install the rock", "is ruled out");
        Finding::new(span, difference, Some(Fix::replacing(span, format!("{quote}{range}{quote}"))))
    }
}

impl Rockspec {
    pub fn read(path: &Path, text: &[u8]) -> Self {
        let (settings, _) = read_settings("", text);
        let build = &settings["build"];
        let lists = [&build["modules"], &build["install"]["lua"]];
        let entries = lists.into_iter().filter_map(|list| list.as_object()).flatten();
        let files: Vec<_> = entries
            .filter_map(|(name, file)| Some((name, file.as_str().filter(|file| file.ends_with(".lua"))?)))
            .collect();
        let folder = path.parent().unwrap_or(path);
        let has_files = |base: &&Path| files.iter().any(|(_, file)| base.join(file).is_file());
        let base = folder.ancestors().take(3).find(has_files).unwrap_or(folder);
        let named = files.into_iter().filter(|(name, _)| name.parse::<u32>().is_err());
        Self {
            package: settings["package"].as_str().map(String::from),
            modules: named
                .filter_map(|(name, file)| Some((name.clone(), base.join(file).canonicalize().ok()?)))
                .collect(),
            finds_modules: lists.iter().all(|list| list.is_null())
                && matches!(build["type"].as_str(), None | Some("builtin")),
            base: base.into(),
        }
    }

    /// Those that are of past releases, whose archives a change of the project does not reach.
    pub fn past<'p>(paths: impl Iterator<Item = &'p Path>) -> HashSet<PathBuf> {
        let mut releases: HashMap<_, Vec<_>> = HashMap::default();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !["-scm-", "-dev-", "-git-"].iter().any(|version| name.contains(version)) {
                let package = name.rsplitn(3, '-').last().map(str::to_owned);
                releases.entry((path.parent(), package)).or_default().push(path.to_owned());
            }
        }
        let is_archive = |folder: &OsStr| {
            ["rock", "rocks", "rockspec", "rockspecs"].iter().any(|name| folder.eq_ignore_ascii_case(name))
        };
        releases
            .into_iter()
            .filter(|((folder, _), paths)| {
                paths.len() > 1 || folder.and_then(Path::file_name).is_some_and(is_archive)
            })
            .flat_map(|(_, paths)| paths)
            .collect()
    }

    /// Has `patch` make it install the module `name` from `file`, if it installs `user`. False if that cannot be done.
    pub fn add_module(
        &self,
        text: &[u8],
        (name, file): (&str, &Path),
        user: &Path,
        patch: &mut Patch,
    ) -> bool {
        if self.finds_modules || self.modules.iter().any(|(_, listed)| listed == file) {
            return true;
        } else if !self.modules.iter().any(|(_, listed)| listed == user) {
            return !self.modules.is_empty() || !user.starts_with(&self.base);
        }
        let (Ok(source), Ok(inner)) = (Source::new(text), file.strip_prefix(&self.base)) else {
            return false;
        };
        let is_user = |field: &&Field| {
            source
                .string(field.value)
                .is_some_and(|path| self.base.join(path).canonicalize().is_ok_and(|path| path == user))
        };
        let Some(key) = source.fields().find(is_user).and_then(|field| field.key) else { return false };
        let first = source.tree[key].first - u32::from(!matches!(source.tree[key].kind, ExprKind::Key(_)));
        source.add_before(
            first,
            &format!("[{}] = {}", lua_string(name.as_bytes()), lua_string(&output::with_slashes(inner))),
            patch,
        );
        true
    }

    /// Has `patch` make it depend on the rock `name`. False if that cannot be done.
    pub fn add_dependency(text: &[u8], name: &str, patch: &mut Patch) -> bool {
        let Ok(source) = Source::new(text) else { return false };
        let Some((lua, _)) = source.dependencies("lua").next() else { return false };
        if source.dependencies(name).next().is_none() {
            source.add_before(source.tree[lua].first, &lua_string(name.as_bytes()), patch);
        }
        true
    }
}
