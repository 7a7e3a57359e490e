//! What writing does to each kind of file.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use moonphase_output::{Output, Replaces};
use rustix::fs::{CWD, FileType, Mode, mknodat};
use tempfile::TempDir;

/// A folder, and the one file in it, which holds `old`.
fn with_file() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "old").unwrap();
    (folder, path)
}

fn any(path: &Path) -> Output<'_> {
    Output::new(path, Replaces::Anything)
}

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn refusal(output: Output) -> String {
    output.write(b"new").unwrap_err().to_string()
}

#[test]
fn a_file_is_replaced_in_one_step_and_keeps_all_but_its_contents() {
    let (folder, path) = with_file();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    // These take root, and a file system with attributes. Without them the file keeps what it has.
    _ = std::os::unix::fs::chown(&path, Some(1234), Some(1234));
    _ = xattr::set(&path, "user.tag", b"1");
    let describe = |path: &Path| {
        let metadata = path.metadata().unwrap();
        (metadata.uid(), metadata.gid(), metadata.mode(), xattr::get(path, "user.tag").ok())
    };
    let before = describe(&path);
    let reader = File::open(&path).unwrap();
    any(&path).write(b"new").unwrap();
    assert_eq!((text(&path), describe(&path)), ("new".into(), before.clone()));
    assert_eq!(io::read_to_string(reader).unwrap(), "old");

    let backup = folder.path().join("backup");
    any(&backup).like(&path).write(b"old").unwrap();
    assert_eq!((describe(&backup), folder.path().read_dir().unwrap().count()), (before, 2));
}

#[test]
fn links_stay() {
    let (folder, path) = with_file();
    let [hard, soft, dangling] = ["hard", "soft", "dangling"].map(|name| folder.path().join(name));
    fs::hard_link(&path, &hard).unwrap();
    symlink("file", &soft).unwrap();
    symlink("absent", &dangling).unwrap();
    for new in ["a longer text", "1"] {
        any(&soft).write(new.as_bytes()).unwrap();
        assert_eq!([text(&path), text(&hard)], [new; 2]);
    }
    any(&dangling).write(b"made").unwrap();
    assert!(soft.is_symlink() && dangling.is_symlink());
    assert_eq!(
        (text(&folder.path().join("absent")), folder.path().read_dir().unwrap().count()),
        ("made".into(), 5)
    );
}

#[test]
fn a_failure_leaves_the_old_contents_and_nothing_else() {
    let (folder, path) = with_file();
    let fail = |out: &mut dyn io::Write| out.write_all(&[0; 100_000]).and(Err(io::Error::other("no room")));
    assert!(
        any(&path).write_with(fail).is_err() && any(&folder.path().join("new")).write_with(fail).is_err()
    );
    assert_eq!((text(&path), folder.path().read_dir().unwrap().count()), ("old".into(), 1));
}

#[test]
fn it_replaces_only_what_it_is_meant_to() {
    let (folder, path) = with_file();
    let alias = folder.path().join("alias");
    fs::hard_link(&path, &alias).unwrap();
    let report = Replaces::Earlier { kind: "a report", test: &|text| text == b"report" };
    assert!(refusal(Output::new(&path, report)).starts_with("it is not a report"));
    assert_eq!(refusal(any(&path).sparing([&*alias])), "it is an input");
    for before in [None, Some(&b"older"[..])] {
        assert_eq!(
            refusal(Output::new(&path, Replaces::Unchanged(before))),
            "it has changed since it was read"
        );
    }
    assert!(any(folder.path()).check().is_err());
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    assert_eq!(any(&path).write(b"new").unwrap_err().kind(), io::ErrorKind::PermissionDenied);
    assert_eq!(text(&path), "old");

    let empty = folder.path().join("empty");
    File::create(&empty).unwrap();
    for _ in 0..2 {
        Output::new(&empty, report).executable().write(b"report").unwrap();
    }
    assert_eq!((text(&empty), empty.metadata().unwrap().mode() & 0o100), ("report".into(), 0o100));
}

#[test]
fn pipes_and_descriptors_are_written_through() {
    let (folder, path) = with_file();
    let pipe = folder.path().join("pipe");
    mknodat(CWD, &pipe, FileType::Fifo, Mode::RWXU, 0).unwrap();
    let mut reader = File::options().read(true).write(true).open(&pipe).unwrap();
    Output::new(&pipe, Replaces::Unchanged(None)).write(b"new").unwrap();
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
    let mut received = [0; 3];
    reader.read_exact(&mut received).unwrap();
    assert_eq!(&received, b"new");

    let log = File::options().append(true).open(&path).unwrap();
    any(format!("/dev/fd/{}", log.as_raw_fd()).as_ref()).write(b", new").unwrap();
    assert_eq!(text(&path), "old, new");

    let rewound = File::options().write(true).open(&path).unwrap();
    any(format!("/dev/fd/{}", rewound.as_raw_fd()).as_ref()).write(b"new").unwrap();
    assert_eq!(text(&path), "new");
}
