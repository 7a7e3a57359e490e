//! The profile of World of Warcraft, and `moonphase wow`, as a user runs them.

mod interface;
mod loading;
mod profile;
mod reports;
mod saved;
mod taint;
mod xml;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// A scratch folder to run commands in.
struct Folder(TempDir);

#[derive(Debug)]
struct Outcome {
    code: i32,
    output: String,
    report: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Outcome {
        let output = Command::new(program).args(arguments).current_dir(&self.0).env_clear().output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            code: output.status.code().unwrap(),
            output: text(&output.stdout),
            report: text(&output.stderr),
        }
    }

    fn wow(&self, arguments: &str) -> Outcome {
        self.run(
            env!("CARGO_BIN_EXE_moonphase"),
            &Vec::from_iter(["wow"].into_iter().chain(arguments.split(' '))),
        )
    }

    /// The lines that a session without errors prints, joined by commas.
    #[track_caller]
    fn play(&self, arguments: &str) -> String {
        let outcome = self.wow(arguments);
        assert_eq!(outcome.code, 0, "{outcome:#?}");
        Vec::from_iter(outcome.output.lines()).join(", ")
    }
}

impl Outcome {
    #[track_caller]
    fn reports(&self, code: i32, parts: &[&str]) {
        assert!(self.code == code && parts.iter().all(|part| self.report.contains(part)), "{self:#?}");
    }
}

#[test]
fn the_example_remembers_its_count() {
    let (folder, example) =
        (Folder::with(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/../hosts/wow/examples"));
    let script = format!("{example}/drive.lua");
    for total in [2, 4] {
        let arguments = ["wow", example, "--script", &script, "--saved", "saved"];
        let outcome = folder.run(env!("CARGO_BIN_EXE_moonphase"), &arguments);
        assert_eq!((outcome.code, &*outcome.report), (0, ""));
        assert_eq!(outcome.output, format!("Tally 1.0 greets Player\nPlayer has died {total} times\n"));
    }
}
