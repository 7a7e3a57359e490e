//! Lua source, indented as the shrinker expects.

/// The lines written so far.
#[derive(Default)]
pub struct Source {
    text: String,
    depth: usize,
}

impl Source {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(["  ".repeat(self.depth).as_str(), line.as_ref(), "\n"]);
    }

    /// Writes a line that starts a block.
    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    /// Writes a line that ends a block.
    pub fn close(&mut self, line: impl AsRef<str>) {
        self.depth -= 1;
        self.line(line);
    }

    /// Writes a line that ends one block and starts the next, such as `else`.
    pub fn reopen(&mut self, line: impl AsRef<str>) {
        self.depth -= 1;
        self.open(line);
    }

    /// Writes a block of simple statements.
    pub fn block(&mut self, header: impl AsRef<str>, lines: &[impl AsRef<str>]) {
        self.open(header);
        for line in lines {
            self.line(line);
        }
        self.close("end");
    }

    pub fn into_text(self) -> String {
        self.text
    }
}
