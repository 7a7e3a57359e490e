//! No command loses a file of the user's, or leaves anything behind after Ctrl-C.

mod files;
mod interrupts;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A scratch folder to run commands in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    /// One of our commands, with its arguments.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command =
            Command::new(Path::new(env!("CARGO_BIN_EXE_lua")).with_file_name(words.next().unwrap()));
        command.args(words).current_dir(&self.0);
        command
    }

    /// Checks its exit status, and gives what it has printed on both streams.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> String {
        let output = self.command(line).output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(status), "{line}: {printed}");
        printed
    }
}
