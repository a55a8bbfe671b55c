//! Reads files with a size limit, and replaces files atomically through a temporary file.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

pub const KIB: u64 = 1024;
pub const MIB: u64 = 1024 * KIB;

/// The prefix of our temporary files' names, by which files left behind by a killed process can be
/// found.
pub const TEMPORARY_PREFIX: &str = ".eks-token-staged-";
/// The number of random characters at the end of a temporary file's name.
const RANDOM_SUFFIX_LENGTH: usize = 6;

/// Reads a regular file. Fails with `FileTooLarge` if it has more than `limit` bytes, and with
/// `InvalidInput` if it is not a regular file.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open_nonblocking(path)?;
    read_open(&file, &file.metadata()?, limit)
}

/// Reads a pipe, such as a shell's `<(command)`, to its end. Returns `None` if `path` is not a
/// pipe.
///
/// A pipe can be read only once, so its contents are kept in memory for later calls.
#[cfg(unix)]
pub fn read_pipe(path: &Path, limit: u64) -> Option<io::Result<Vec<u8>>> {
    use std::collections::BTreeMap;
    use std::os::unix::fs::FileTypeExt;
    use std::sync::Mutex;

    static PIPE_CONTENTS: Mutex<BTreeMap<PathBuf, Vec<u8>>> = Mutex::new(BTreeMap::new());

    path.metadata().ok().filter(|metadata| metadata.file_type().is_fifo())?;
    let mut read = super::locked(&PIPE_CONTENTS);
    let read_first_time = || {
        let pipe = open_nonblocking(path)?;
        rustix::io::ioctl_fionbio(&pipe, false)?;
        let bytes = Some(read_stream(pipe, limit)?).filter(|bytes| !bytes.is_empty());
        bytes.ok_or_else(|| io::Error::other("it is a pipe, and nothing was written to it"))
    };
    let bytes = read.get(path).cloned().map_or_else(read_first_time, Ok);
    Some(bytes.inspect(|bytes| drop(read.insert(path.into(), bytes.clone()))))
}

/// Opens a file in non-blocking mode, because opening a pipe that has no writer would otherwise
/// hang.
fn open_nonblocking(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits() as i32,
    );
    options.read(true).open(path)
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    read(path, limit).map(super::text::decode)
}

pub(super) fn read_open(file: &File, metadata: &Metadata, limit: u64) -> io::Result<Vec<u8>> {
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large(limit));
    }
    // Allocate the full size up front, so that reallocation leaves no copy of a secret in memory.
    read_into(Vec::with_capacity(metadata.len() as usize + 1), file, limit)
}

/// Reads `stream` to its end. Fails if it has more than `limit` bytes.
pub fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    read_into(Vec::new(), stream, limit)
}

fn read_into(mut bytes: Vec<u8>, stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: u64) -> io::Error {
    let limit =
        if limit >= MIB { format!("{} MiB", limit / MIB) } else { format!("{} KiB", limit / KIB) };
    io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {limit}"))
}

/// Writes `bytes` to a private temporary file in `folder`, ready to be renamed into place with
/// [`replace`]. The file is removed if the result is dropped.
pub fn write_temporary(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    write_temp_file(TEMPORARY_PREFIX, folder, bytes)
}

/// Like [`write_temporary`], but the temporary file is created beside `target` and named after it,
/// so that [`temporary_files_for`] can find it if this process is killed.
pub fn write_temporary_for(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    write_temp_file(&temp_prefix_for(target), folder_of(target), bytes)
}

/// Lists the temporary files that [`write_temporary_for`] has created for `target`. If the caller
/// holds the target's lock, each of them was left behind by a process that was killed.
pub fn temporary_files_for(target: &Path) -> Vec<PathBuf> {
    temp_files_with_prefix(&temp_prefix_for(target), folder_of(target))
}

/// Lists the temporary files that [`write_temporary`] has created in `folder`. Their names do not
/// say which file they were meant to replace.
pub fn unnamed_temporary_files(folder: &Path) -> Vec<PathBuf> {
    temp_files_with_prefix(TEMPORARY_PREFIX, folder)
}

fn temp_files_with_prefix(prefix: &str, folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    let is_temp_name = |name: &str| {
        name.strip_prefix(prefix).is_some_and(|rest| rest.len() == RANDOM_SUFFIX_LENGTH)
    };
    files
        .filter(|file| is_temp_name(&file.file_name().to_string_lossy()))
        .map(|file| file.path())
        .collect()
}

fn temp_prefix_for(target: &Path) -> String {
    format!("{TEMPORARY_PREFIX}{}-", target.file_name().unwrap_or_default().to_string_lossy())
}

/// Replaces the file at `target` so that a reader sees either the old contents or the new. The
/// contents are not synced to disk.
pub fn write_atomically(target: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(write_temporary(folder_of(target), bytes)?, target)
}

/// Makes `path` absolute without following links. If that fails, returns it unchanged.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// The folder that contains `path`, which is `.` for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn write_temp_file(prefix: &str, folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut staged = tempfile::Builder::new()
        .prefix(prefix)
        .rand_bytes(RANDOM_SUFFIX_LENGTH)
        .tempfile_in(folder)?;
    #[cfg(unix)]
    super::owner::give_to_home_owner(staged.as_file(), staged.path());
    staged.write_all(bytes)?;
    Ok(staged)
}

/// Renames the temporary file `staged` over `target`, so that a reader sees either the old file or
/// the new one.
///
/// Windows refuses the rename while an editor, a virus scanner or kubectl has either file open.
/// Such programs soon close the file, so on Windows the rename is retried for about a second.
pub fn replace(staged: NamedTempFile, target: &Path) -> io::Result<()> {
    #[cfg(unix)]
    super::owner::copy_from_target(staged.as_file(), target);
    let mut staged = staged.into_temp_path();
    let mut pauses = (0..10).map(|doublings| Duration::from_millis(1 << doublings));
    loop {
        let Err(refused) = staged.persist(target) else { return Ok(()) };
        match pauses.next().filter(|_| is_open_elsewhere(&refused.error)) {
            Some(pause) => std::thread::sleep(pause),
            None => return Err(refused.error),
        }
        staged = refused.path;
    }
}

fn is_open_elsewhere(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}

/// Overwrites `target` in place. Use this for a file that cannot be replaced because it is a mount
/// point, as when a single file is mounted into a container. A reader may see the file half
/// written.
pub fn overwrite(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(target)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Whether we lack permission to write to the file, or to the folder in which it would be created
/// or replaced.
pub fn is_read_only(path: &Path) -> bool {
    #[cfg(unix)]
    let is_unwritable =
        |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err();
    #[cfg(windows)]
    let is_unwritable =
        |path: &Path| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().readonly());
    let target = resolve_links(path);
    let folder = target.ancestors().skip(1).find(|folder| folder.exists());
    target.exists() && is_unwritable(&target) || folder.is_some_and(is_unwritable)
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    match std::fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Resolves symbolic links in `path`, or returns it unchanged if that fails. Renaming onto the
/// result replaces the file that a link points to, and keeps the link.
pub fn resolve_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
