//! Withdrawing the names of other versions from those that the executable exports.
//!
//! Modules fill the gaps of their version with functions of their own, such as a `lua_getuservalue` for 5.1. The
//! system's linker prefers the executable's, so with all five versions' names it would link them to ours. With only
//! one version's, it also refuses a module of another just as it does under PUC-Lua.
//!
//! It has no interface for that. But it passes over a symbol whose value is zero, and the table is in our memory.

cfg_if::cfg_if! {
    if #[cfg(all(target_os = "linux", target_pointer_width = "64"))] {
        use std::ffi::{CStr, CString};

        use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

        use crate::prelude::*;

        const STRING_TABLE: usize = 5;
        const SYMBOL_TABLE: usize = 6;

        /// The executable, as the system has loaded it.
        struct Image {
            base: usize,
            segments: &'static [Elf64_Phdr],
        }

        impl Image {
            fn find() -> Option<Image> {
                unsafe extern "C" fn take_first(info: *mut dl_phdr_info, _: usize, image: *mut c_void) -> c_int {
                    // SAFETY: the system describes a loaded object, and `find` has passed a place for an image.
                    unsafe {
                        let segments = std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                        *image.cast() = Some(Image { base: (*info).dlpi_addr as usize, segments });
                    }
                    1
                }
                let mut image: Option<Image> = None;
                // SAFETY: the callback takes just that. The first object is the executable.
                unsafe { libc::dl_iterate_phdr(Some(take_first), (&raw mut image).cast()) };
                image
            }

            fn start_of(&self, segment: &Elf64_Phdr) -> usize {
                self.base + segment.p_vaddr as usize
            }

            /// The address of a table that the dynamic section lists.
            fn table(&self, kind: usize) -> Option<usize> {
                let section = self.segments.iter().find(|segment| segment.p_type == libc::PT_DYNAMIC)?;
                let count = section.p_memsz as usize / size_of::<[usize; 2]>();
                // SAFETY: the section is loaded, and consists of such pairs.
                let entries = unsafe { std::slice::from_raw_parts(self.start_of(section) as *const [usize; 2], count) };
                let &[_, address] = entries.iter().find(|entry| entry[0] == kind)?;
                // Some C libraries have added the base already.
                Some(if address < self.base { self.base + address } else { address })
            }

            /// Runs `edit` while the segment that holds `address` can be written, if the system allows that.
            fn edit(&self, address: usize, edit: impl FnOnce()) -> Option<()> {
                let span = |segment: &Elf64_Phdr| self.start_of(segment)..self.start_of(segment) + segment.p_memsz as usize;
                let mut loaded = self.segments.iter().filter(|segment| segment.p_type == libc::PT_LOAD);
                let segment = loaded.find(|segment| span(segment).contains(&address))?;
                let rights = [(libc::PF_R, libc::PROT_READ), (libc::PF_W, libc::PROT_WRITE), (libc::PF_X, libc::PROT_EXEC)];
                let usual: c_int = rights.iter().filter(|right| segment.p_flags & right.0 != 0).map(|right| right.1).sum();
                // SAFETY: the range is the segment's own pages, and none of their rights is taken away.
                unsafe {
                    let start = span(segment).start & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
                    let protect = |rights| libc::mprotect(start as *mut c_void, span(segment).end - start, rights) == 0;
                    protect(usual | libc::PROT_WRITE).then(edit)?;
                    protect(usual).then_some(())
                }
            }
        }

        /// Makes the system's linker pass over the executable's definitions of `names`.
        pub fn withdraw(names: &[&str]) -> Option<()> {
            let image = Image::find()?;
            let (symbols, strings) = (image.table(SYMBOL_TABLE)?, image.table(STRING_TABLE)?);
            let is_exported = |name: &&&str| {
                let name = CString::new(**name).unwrap_or_default();
                // SAFETY: the name is a C string.
                let [first, later] = [libc::RTLD_DEFAULT, libc::RTLD_NEXT].map(|from| unsafe { libc::dlsym(from, name.as_ptr()) });
                first != later
            };
            // The table does not give its length, so the search ends with the last name that is known to be there.
            let mut wanted: Vec<_> = names.iter().filter(is_exported).map(|name| name.as_bytes()).collect();
            image.edit(symbols, || {
                let mut symbol = symbols as *mut Elf64_Sym;
                while !wanted.is_empty() {
                    // SAFETY: a wanted symbol is still to come, so this is one, and its name is in the string table.
                    unsafe {
                        let name = CStr::from_ptr((strings + (*symbol).st_name as usize) as *const _).to_bytes();
                        if let Some(index) = wanted.iter().position(|&known| known == name) {
                            wanted.swap_remove(index);
                            (*symbol).st_value = 0;
                        }
                        symbol = symbol.add(1);
                    }
                }
            })
        }
    } else {
        /// Elsewhere the names of all versions stay.
        pub fn withdraw(_: &[&str]) -> Option<()> {
            None
        }
    }
}
