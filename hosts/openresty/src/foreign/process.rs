//! Processes, signals and users.

use std::ffi::{CString, c_int};
use std::io;
use std::mem::zeroed;

pub use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, pid_t as Pid};

fn check(status: c_int) -> io::Result<c_int> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}

/// The signals that a master process waits for. They are blocked in it, and not in its workers.
pub struct Signals(libc::sigset_t);

impl Signals {
    pub fn block(signals: &[c_int]) -> Signals {
        // SAFETY: the set is initialised before use.
        unsafe {
            let mut set = zeroed();
            libc::sigemptyset(&raw mut set);
            for &signal in signals {
                libc::sigaddset(&raw mut set, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &raw const set, std::ptr::null_mut());
            Signals(set)
        }
    }

    pub fn next(&self) -> c_int {
        let mut signal = 0;
        // SAFETY: both pointers are to live values.
        unsafe { libc::sigwait(&raw const self.0, &raw mut signal) };
        signal
    }

    pub fn unblock(&self) {
        // SAFETY: the pointer is to a live set.
        unsafe { libc::sigprocmask(libc::SIG_UNBLOCK, &raw const self.0, std::ptr::null_mut()) };
    }
}

/// The new process's id, or none in that process itself.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a master starts neither the event loop nor the compiler, so no other thread holds a lock. Flushing
    // all streams keeps their text from being written twice.
    let child = check(unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::fork()
    })?;
    Ok((child != 0).then_some(child))
}

/// Has the system end this process when its parent ends. A change of user undoes that.
pub fn follow_parent() {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes no pointers.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, SIGTERM)
    };
}

/// Makes a write to a peer that has left an error, rather than the end of the process.
pub fn survive_closed_pipes() {
    // SAFETY: no handler is involved.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

pub fn signal(process: Pid, signal: c_int) {
    // SAFETY: the call takes no pointers.
    unsafe { libc::kill(process, signal) };
}

/// A child that has ended, and how.
pub fn reap() -> Option<(Pid, std::process::ExitStatus)> {
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    let child = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) };
    (child > 0).then(|| (child, std::os::unix::process::ExitStatusExt::from_raw(status)))
}

/// Lets the process open as many files as the system allows it.
pub fn raise_file_limit() {
    // SAFETY: the pointers are to a live `rlimit`.
    unsafe {
        let mut limit: libc::rlimit = zeroed();
        libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit);
        limit.rlim_cur = limit.rlim_max;
        libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limit);
    }
}

pub fn host_name() -> Vec<u8> {
    let mut name = [0u8; 256];
    // SAFETY: the length is that of the buffer, less its last NUL.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    stdlib::sys::until_nul(&name).to_ascii_lowercase()
}

/// Whom workers run as.
pub struct Account {
    name: CString,
    user: libc::uid_t,
    group: libc::gid_t,
}

impl Account {
    pub fn find(user: &[u8], group: Option<&[u8]>) -> Option<Account> {
        let (name, group) = (CString::new(user).ok()?, group.map(CString::new).transpose().ok()?);
        // SAFETY: the names end in NUL, and each record is read before the next look-up.
        unsafe {
            let &libc::passwd { pw_uid, pw_gid, .. } = libc::getpwnam(name.as_ptr()).as_ref()?;
            let group =
                group.map_or(Some(pw_gid), |group| Some(libc::getgrnam(group.as_ptr()).as_ref()?.gr_gid))?;
            Some(Account { name, user: pw_uid, group })
        }
    }

    /// Does nothing unless the process is the superuser's.
    pub fn assume(&self) -> io::Result<()> {
        // SAFETY: the name ends in NUL.
        unsafe {
            if libc::geteuid() == 0 {
                check(libc::setgid(self.group))?;
                check(libc::initgroups(self.name.as_ptr(), self.group))?;
                check(libc::setuid(self.user))?;
            }
        }
        Ok(())
    }
}
