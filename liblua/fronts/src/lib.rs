//! The libraries that hosts link to, such as `liblua5.4.so.0`.
//!
//! Each is a *front*: a few kilobytes that have one version's names, symbol version and soname, and that jump to the one
//! runtime. So the runtime is compiled once, and no other version's names get in the way of a module's own.
#![cfg(target_os = "linux")]
#![forbid(unsafe_code)]

mod library;

use std::io::{self, Cursor};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
pub use library::{Library, SHARED_RUNTIME};
use object::read::archive::ArchiveFile;
use semantics::Rules;

/// The runtime as a static library.
pub const STATIC_RUNTIME: &str = "libmoonphase_runtime.a";

/// In the order of `Library::all`. There are none on a system that they are not made for.
const BUILT: &[(&[u8], &[u8])] = include!(concat!(env!("OUT_DIR"), "/fronts.rs"));

/// A library, as it has been compiled.
pub struct Front {
    /// Which it is.
    pub library: Library,
    /// The shared library.
    pub shared: &'static [u8],
    object: &'static [u8],
}

impl Front {
    /// Those of a language. The first is for C.
    pub fn of(rules: &Rules) -> Vec<Front> {
        let all =
            Library::all().zip(BUILT).map(|(library, &(shared, object))| Front { library, shared, object });
        let language = |rules: &Rules| (rules.version, rules.dialect);
        all.filter(|front| language(&front.library.rules) == language(rules)).collect()
    }

    /// The static library, which holds all of the static `runtime` too.
    pub fn archive(&self, runtime: &[u8]) -> io::Result<Vec<u8>> {
        let mut members = vec![NewArchiveMember::new(self.object, &DEFAULT_OBJECT_READER, "front.o".into())];
        for member in ArchiveFile::parse(runtime).map_err(io::Error::other)?.members() {
            let member = member.map_err(io::Error::other)?;
            let bytes = member.data(runtime).map_err(io::Error::other)?;
            let name = String::from_utf8_lossy(member.name()).into();
            members.push(NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name));
        }
        let mut archive = Cursor::new(Vec::with_capacity(runtime.len()));
        write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)?;
        Ok(archive.into_inner())
    }

    /// The names that pkg-config knows it by.
    pub fn package_names(&self) -> Vec<String> {
        let Library { rules, .. } = self.library;
        let version = rules.version.to_string();
        let stems = match rules.dialect {
            Some(_) => vec!["luajit".into()],
            None => [&version, &format!("-{version}"), &version.replace('.', ""), ""]
                .map(|end| format!("lua{end}"))
                .into(),
        };
        stems.into_iter().map(|stem: String| stem + self.library.suffix()).collect()
    }

    /// The text of its file for pkg-config, which lies in `lib/pkgconfig` of a prefix that may move.
    pub fn package_text(&self) -> String {
        let (rules, name) = (self.library.rules, self.library.name());
        let (title, release) =
            if rules.dialect.is_some() { ("LuaJIT", "2.1.0") } else { ("Lua", rules.version.release()) };
        let version = rules.version;
        format!(
            "# Moonphase's C API, for pkg-config.\n\
             prefix=${{pcfiledir}}/../..\n\
             libdir=${{prefix}}/lib\n\
             includedir=${{prefix}}/include\n\
             major_version={version}\n\
             abiver={version}\n\
             version={release}\n\
             INSTALL_LMOD=${{prefix}}/share/lua/{version}\n\
             INSTALL_CMOD=${{libdir}}/lua/{version}\n\n\
             Name: {title}\n\
             Description: Moonphase as {title} {release}\n\
             Version: {release}\n\
             Libs: -L${{libdir}} -l{name}\n\
             Libs.private: -lm -ldl -lpthread\n\
             Cflags: -I${{includedir}}\n"
        )
    }
}
