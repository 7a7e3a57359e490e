//! Single library functions and features of the language, as snippets in `benchmarks/operations/*.toml`.
//!
//! A snippet is named `FUNCTION` or `FUNCTION/VARIANT`, and becomes the body of a loop over a few inputs. It sees
//! the inputs of `inputs.lua` that it names, their size `n`, the loop's `round` and `i`, and `scratch(text)`, which
//! gives the path of a temporary file.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use compat_matrix::VersionSet;
use serde::Deserialize;

const SIZES: [(&str, usize); 2] = [("small", 12), ("large", 2000)];
const INPUTS: &str = include_str!("../../benchmarks/operations/inputs.lua");

/// A snippet, at one size of input.
#[derive(Clone)]
pub struct Operation {
    pub name: String,
    pub held_out: bool,
    size: usize,
    snippet: Snippet,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Value(String),
    Snippet(Snippet),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Snippet {
    /// The versions that run it, if not all do.
    on: Option<VersionSet>,
    /// Statements before the loop.
    setup: String,
    /// Statements in the loop.
    run: String,
    /// An expression after those. It is stored, so that no compiler can drop the work, and printed at the end.
    value: Option<String>,
}

impl Snippet {
    fn names(&self, variable: &str) -> bool {
        // Quotes and `%` are taken as parts of words, so that the `s` of `"%s"` is no variable.
        let is_gap = |c: char| !c.is_alphanumeric() && !"_%\"\\".contains(c);
        let parts = [&self.setup, &self.run].into_iter().chain(&self.value);
        parts.flat_map(|code| code.split(is_gap)).any(|word| word == variable)
    }

    /// The inputs that it names, of those that the table `makers` in `inputs.lua` makes.
    fn inputs(&self, makers: &str) -> Vec<&'static str> {
        let prefix = format!("function {makers}.");
        let all = INPUTS.lines().filter_map(|line| line.strip_prefix(&prefix)?.split('(').next());
        all.filter(|input| self.names(input)).collect()
    }
}

impl Operation {
    pub fn versions(&self) -> VersionSet {
        self.snippet.on.unwrap_or_else(VersionSet::all)
    }

    /// A program that goes through the inputs `rounds` times.
    pub fn source(&self, rounds: u64) -> String {
        let Snippet { setup, run, value, .. } = &self.snippet;
        let (n, value) = (self.size, value.as_deref().unwrap_or("true"));
        let (mut make, mut pick) = (String::new(), String::new());
        for makers in ["plain", "sized"] {
            for input in self.snippet.inputs(makers) {
                make += &format!(
                    "local all_{input} = {{}} for i = 1, 16 do all_{input}[i] = {makers}.{input}(n) end "
                );
                pick += &format!("local {input} = all_{input}[i] ");
            }
        }
        format!(
            r#"local n, results, paths = {n}, {{}}, {{}}
            local plain, sized = (function() {INPUTS} end)()
            local function scratch(text)
              paths[#paths + 1] = os.tmpname()
              local file = io.open(paths[#paths], "w")
              file:write(text)
              file:close()
              return paths[#paths]
            end
            {make}
            {setup}
            for round = 1, {rounds} do
              for i = 1, 16 do
                {pick}
                {run}
                results[i] = {value} or false
              end
            end
            for _, path in ipairs(paths) do os.remove(path) end
            for _, result in ipairs(results) do
              local kind = type(result)
              print(kind == "number" and ("%.10g"):format(result) or kind == "string" and result or result and kind)
            end"#
        )
    }
}

/// Every operation, by file and then by name.
pub fn all() -> Result<Vec<Operation>> {
    let mut operations = Vec::new();
    for file in crate::scripts::with_extension("benchmarks/operations", "toml")? {
        let entries: BTreeMap<String, Entry> = toml::from_str(&fs::read_to_string(&file.path)?)
            .with_context(|| file.path.display().to_string())?;
        for (name, entry) in entries {
            let snippet = match entry {
                Entry::Value(value) => Snippet { value: Some(value), ..Snippet::default() },
                Entry::Snippet(snippet) => snippet,
            };
            let operation = Operation { held_out: is_held_out(&name), name, size: 0, snippet };
            if operation.snippet.names("n") || !operation.snippet.inputs("sized").is_empty() {
                let name = |label| format!("{}/{label}", operation.name);
                operations.extend(SIZES.map(|(label, size)| Operation {
                    name: name(label),
                    size,
                    ..operation.clone()
                }));
            } else {
                operations.push(operation);
            }
        }
    }
    Ok(operations)
}

/// The name decides, so that nobody picks the third and a new snippet moves no other.
fn is_held_out(name: &str) -> bool {
    name.bytes().map(u32::from).sum::<u32>() % 3 == 0
}

#[cfg(test)]
mod tests {
    use semantics::{LuaVersion, Rules};
    use strum::IntoEnumIterator;

    /// The library functions that have no snippet, and why.
    const UNMEASURED: [(&str, &str); 7] = [
        ("debug.debug", "it waits for a user"),
        ("debug.setcstacklimit", "it does nothing"),
        ("io.popen", "the time is the shell's"),
        ("os.execute", "the time is the shell's"),
        ("os.exit", "it ends the process"),
        ("package.loadlib", "the time is the dynamic linker's"),
        ("table.setn", "it only raises an error"),
    ];

    #[test]
    fn every_library_function_is_measured_on_every_version_that_has_it() {
        let operations = super::all().unwrap();
        for version in LuaVersion::iter() {
            let rules = Rules::new(version, false);
            for function in stdlib::functions().filter(|function| function.availability.includes(&rules)) {
                let is_measured = operations.iter().any(|operation| {
                    operation.name.split('/').next() == Some(function.path)
                        && operation.versions().contains(version)
                });
                let is_excused = UNMEASURED.iter().any(|&(path, _)| path == function.path);
                assert_ne!(
                    is_measured, is_excused,
                    "{} on {version} needs a snippet or a reason",
                    function.path
                );
            }
        }
    }
}
