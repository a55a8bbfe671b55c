//! Memory for a large file, such as a config file with thousands of profiles.

/// Below this, a buffer spans too few pages for a system call to pay.
pub const MANY_BYTES: usize = 64 * 1024;

/// An empty buffer whose pages are mapped by one call, which costs less than a fault for each.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "madvise has no safe wrapper, since other advice can discard memory")]
pub fn buffer(capacity: usize) -> Vec<u8> {
    use rustix::mm::{Advice, madvise};

    let mut buffer = Vec::with_capacity(capacity);
    let room = buffer.spare_capacity_mut();
    if let Some(pages) = room.get_mut(room.as_ptr().align_offset(rustix::param::page_size())..) {
        // SAFETY: the range is ours, and this advice changes no byte. Linux before 5.14 refuses it.
        let _ =
            unsafe { madvise(pages.as_mut_ptr().cast(), pages.len(), Advice::LinuxPopulateWrite) };
    }
    buffer
}

#[cfg(not(target_os = "linux"))]
pub fn buffer(capacity: usize) -> Vec<u8> {
    Vec::with_capacity(capacity)
}
