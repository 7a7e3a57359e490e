//! Handing an open file to another process, over a Unix socket.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};

/// The control message for one descriptor.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptor: c_int,
}

/// Gives `call` a message whose data is `tag`, and whose control part is `rights`.
fn transfer(
    tag: &mut usize,
    rights: &mut Rights,
    call: impl FnOnce(*mut libc::msghdr) -> isize,
) -> io::Result<()> {
    let mut data = libc::iovec { iov_base: std::ptr::from_mut(tag).cast(), iov_len: size_of::<usize>() };
    // SAFETY: zeroes are an empty message.
    let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
    message.msg_iov = &raw mut data;
    message.msg_iovlen = 1;
    message.msg_control = std::ptr::from_mut(rights).cast();
    message.msg_controllen = size_of::<Rights>() as _;
    if call(&raw mut message) < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn no_rights() -> Rights {
    // SAFETY: it has only integers.
    unsafe { std::mem::zeroed() }
}

/// Sends a file with a number that tells what it is. The socket is one for datagrams.
pub fn send(socket: impl AsFd, mut tag: usize, file: &File) -> io::Result<()> {
    let mut rights = no_rights();
    rights.header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of::<c_int>()) as _;
    rights.header.cmsg_level = libc::SOL_SOCKET;
    rights.header.cmsg_type = libc::SCM_RIGHTS;
    rights.descriptor = file.as_raw_fd();
    // SAFETY: the message points at live buffers of the lengths that it gives.
    transfer(&mut tag, &mut rights, |message| unsafe {
        libc::sendmsg(socket.as_fd().as_raw_fd(), message, 0)
    })
}

pub fn receive(socket: impl AsFd) -> io::Result<(usize, File)> {
    let mut tag = 0;
    let mut rights = no_rights();
    // SAFETY: the message points at live buffers of the lengths that it gives.
    transfer(&mut tag, &mut rights, |message| unsafe {
        libc::recvmsg(socket.as_fd().as_raw_fd(), message, libc::MSG_CMSG_CLOEXEC)
    })?;
    if (rights.header.cmsg_level, rights.header.cmsg_type) != (libc::SOL_SOCKET, libc::SCM_RIGHTS) {
        return Err(io::Error::other("the file did not arrive"));
    }
    // SAFETY: the system has just made this descriptor, and nothing else owns it.
    Ok((tag, unsafe { File::from_raw_fd(rights.descriptor) }))
}
