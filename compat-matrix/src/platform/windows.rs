//! Windows. `unix.rs` says what each name means.
#![allow(unsafe_code, reason = "the standard library has no jobs")]

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::{fs, io, ptr};

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};

use crate::process::Limits;

/// A symbolic link takes a privilege, and a hard one cannot lead to another drive.
pub fn link(original: &Path, name: &Path) -> io::Result<()> {
    fs::copy(original, name).map(drop)
}

pub fn confined(program: &Path, _: Limits) -> Command {
    Command::new(program)
}

/// A job, which the system also ends if this process dies.
pub struct Family(OwnedHandle);

impl Family {
    pub fn of(leader: &Child, limits: Limits) -> io::Result<Family> {
        let mut settings = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        settings.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_PROCESS_MEMORY;
        settings.ProcessMemoryLimit = (limits.memory_mib << 20).try_into().unwrap_or(usize::MAX);
        // SAFETY: the new handle has no other owner, and the settings are of the kind and size that are named.
        unsafe {
            let job = CreateJobObjectW(ptr::null(), ptr::null());
            if job.is_null() {
                return Err(io::Error::last_os_error());
            }
            let family = Family(OwnedHandle::from_raw_handle(job));
            let size = size_of_val(&settings) as u32;
            if SetInformationJobObject(
                job,
                JobObjectExtendedLimitInformation,
                (&raw const settings).cast(),
                size,
            ) == 0
            {
                return Err(io::Error::last_os_error());
            }
            // This fails for a process that has ended already, and so needs no limit.
            AssignProcessToJobObject(job, leader.as_raw_handle());
            Ok(family)
        }
    }

    pub fn kill(self) {
        // SAFETY: the handle is a job's.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), STATUS_CONTROL_C_EXIT as u32) };
    }
}

/// The system ends a process with one of its own codes for errors.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().filter(|&code| code as u32 >> 28 != 0xc)
}

/// The C library puts a carriage return before each newline.
pub fn as_written(text: Vec<u8>) -> Vec<u8> {
    let is_added = |index: usize| text[index..].starts_with(b"\r\n");
    (0..text.len()).filter(|&index| !is_added(index)).map(|index| text[index]).collect()
}
